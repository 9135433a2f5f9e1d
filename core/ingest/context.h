// What every part of ingest shares: the trace being written, and the journal's clock.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "core/ingest/journal_codes.h"
#include "core/journal/reader.h"
#include "core/store/writer.h"

namespace xferprof::ingest {

using journal::Key;
using journal::Op;

// A size or offset, within what sums of them can hold.
inline int64_t amount_of(uint64_t value) {
  return value < uint64_t{1} << 56 ? static_cast<int64_t>(value) : kUnknown;
}

struct Context {
  Context(const std::string& journal_folder, const journal::Session& journal_session,
          TraceWriter& trace_writer)
      : folder(journal_folder),
        session(journal_session),
        writer(trace_writer),
        catalog(trace_writer.catalog()),
        host(catalog.intern(journal::text_of(session.host))) {}

  // Whatever a damaged journal says, the result is a time that a trace can hold.
  Ns time_of(int64_t journal_ns) const {
    const auto since_ns =
        static_cast<int64_t>(static_cast<uint64_t>(journal_ns) - static_cast<uint64_t>(session.begin_ns));
    return std::clamp<Ns>(since_ns, 0, Ns{1} << 56);
  }

  const std::string& folder;
  const journal::Session& session;
  TraceWriter& writer;
  Catalog& catalog;
  TextId host;
};

}  // namespace xferprof::ingest
