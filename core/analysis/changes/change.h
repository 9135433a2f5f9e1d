// A change to a host or a card, whose effect a replay predicts.
//
// Each file options/NAME.cpp defines NAME_option(), which the build lists for the command line, Python and
// the help.
#pragma once

#include <functional>

#include "core/analysis/model/model.h"

namespace xferprof {

// A piece's program while it is being changed.
struct Rewrite {
  const Model& model;
  const Piece& piece;
  Guess guess;
  Program program;
  int in_flight = 0;      // passes that each thread is to keep in flight; 0 leaves the order as it is
  bool chunked = false;   // its passes are chunks of the recorded ones
  bool overlaps = false;  // its passes have been given an order in which they can
  Remarks conditions;     // what the user must know to be true, since no trace shows it
  Remarks assumptions;    // what the prediction takes for granted

  const Graph& graph() const { return piece.graph; }
};

// Changes are applied in this order.
enum class Stage : uint8_t { resources, regrouping, depth, order };

struct Change {
  std::string name;
  Stage stage{};
  // Changes the program, or says why this one cannot be changed so.
  std::function<Obstacle(Rewrite&)> apply;
  std::optional<std::string> value;  // as `whatif` takes it, or empty for a flag; none if it is no option
  std::string kernel;                // if it is for one
  int growth = 1;                    // of the number of events
  double link_bytes_per_second = 0;  // if all that it does is to give the link this rate
  std::string host_part;             // the function or region, if it is for one. It then changes nothing else
  // Both may be empty. The first says why the whole trace cannot be changed so, or throws Error.
  std::function<Obstacle(const Model&)> check;
  std::function<Ns(const Model&, const Piece& earlier, const Piece& later)> saved_between_ns;
};

// An option of `whatif`.
struct ChangeOption {
  const char* name;                           // with underscores, as Python spells it
  const char* placeholder;                    // for its value; null for a flag
  int position;                               // among the others, wherever they are listed
  bool per_kernel;                            // it may be given once for each
  Change (*parse)(const std::string& value);  // throws Error
};

const std::vector<ChangeOption>& change_options();

class Changes {
 public:
  // Both replace an earlier one of that name for the same kernel. The second throws Error.
  Changes& add(Change change);
  Changes& add(const std::string& option, const std::string& value = "");
  Changes& add(const std::string& option, int64_t value) { return add(option, std::to_string(value)); }
  Changes& add(const Changes& others);

  // In the order in which they are applied.
  const std::vector<Change>& list() const { return list_; }
  // Names and values, in the options' order; none unless `whatif` has an option for each.
  std::vector<std::pair<std::string, std::string>> as_options() const;
  // Of buffers, that --pipeline asks for; 0 without it.
  int sets() const;

 private:
  std::vector<Change> list_;
};

// "--pipeline 2 --cus vadd=4".
std::string as_flags(const std::vector<std::pair<std::string, std::string>>& options);
// "--async-transfers".
std::string flag_of(std::string name);

// For the options' parsers. All throw Error.
int parse_count(const char* option, const std::string& value);
std::pair<std::string, double> parse_for_kernel(const char* option, const std::string& value, double least,
                                                double most);
// `what` is the kind of name, as "a kernel", and `example` one of them.
std::pair<std::string, double> parse_for_name(const char* option, const std::string& value, double least,
                                              double most, const char* what, const char* example);

}  // namespace xferprof
