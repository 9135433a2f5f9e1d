// A finding in words, with the lines of code that show its rewrite.
#pragma once

#include "core/analysis/advice/summary.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {

struct FindingWords {
  std::string title;
  std::string condition;  // a whole sentence
  std::string evidence;
  std::string fix;   // in the API that the host uses
  std::string code;  // in that API and the host's language
  std::string language;
  std::vector<std::pair<std::string, std::string>> whatif;  // the options that predict it, if there are such
  std::string
      whatif_flags;  // the same for the command, with those of the projection; Python's trace has these
};

FindingWords words_of(const Summary& summary, const Finding& finding, Voice voice);

// "Only if a, and b."; empty if there are none.
std::string condition_sentence(const Remarks& conditions);

// The user's name for it, or else its kind.
std::string phase_name(const Catalog& catalog, const PhaseSummary& phase);

}  // namespace xferprof
