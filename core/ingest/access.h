// Infers whether a kernel reads or writes each of its buffer arguments, from what the host sends and fetches.
#pragma once

#include "core/ingest/context.h"

namespace xferprof::ingest {

// The history of one allocation, its sub-buffers included.
class BufferUse {
 public:
  void moved(Direction direction, int64_t offset_bytes, int64_t bytes);
  void passed(ParameterId parameter, int64_t offset_bytes, int64_t bytes);

 private:
  friend class Parameters;
  // Beyond this many distinct ranges, more would say nothing new.
  static constexpr size_t kMostRanges = 256;
  struct Moves {
    int64_t uploads = 0;
    int64_t downloads = 0;
  };
  struct Use {
    ParameterId parameter;
    int64_t offset_bytes;
    int64_t bytes;
  };
  std::map<std::pair<int64_t, int64_t>, Moves> moves_;  // by offset and length
  std::vector<Use> uses_;                               // in order of first use
};

class Parameters {
 public:
  explicit Parameters(Catalog& catalog) : catalog_(catalog) {}

  // `index` may be unknown. `declared` is `unknown` unless the kernel or the buffer says.
  ParameterId intern(TextId kernel, int64_t index, TextId name, Access declared);
  void learn_from(const BufferUse& use);
  void finish();

 private:
  struct Evidence {
    int64_t uploads = 0;
    int64_t downloads = 0;
    bool first_user = false;  // of bytes that never crossed the link
    bool later_user = false;
  };
  Catalog& catalog_;
  std::map<std::tuple<TextId, int64_t, TextId, Access>, ParameterId> ids_;
  std::map<ParameterId, Evidence> evidence_;
};

}  // namespace xferprof::ingest
