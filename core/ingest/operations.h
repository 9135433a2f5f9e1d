// Fills in transfers and runs from the buffers and kernels that they name, and writes them when they have
// ended.
#pragma once

#include "core/ingest/buffers.h"
#include "core/ingest/simulated_time.h"

namespace xferprof::ingest {

class Operations {
 public:
  Operations(Context& context, Parameters& parameters)
      : simulated(context), context_(context), parameters_(parameters) {}

  // `transfer` has its direction and device. A buffer may be null.
  void describe(Transfer& transfer, BufferState* buffer, int64_t offset_bytes, int64_t bytes,
                BufferState* source = nullptr);

  // What a runtime has said of a kernel's argument: `at` is an index or, with `by_offset`, a register's
  // offset.
  void declare(TextId kernel, uint32_t at, bool by_offset, TextId name, bool is_const);
  // Writes the run's arguments. `described` are its kernel's buffers as an xclbin has them, or null.
  void pass_arguments(const Run& run, const journal::Run& record, const XclbinMetadata::Arguments* described,
                      const DeviceState* device, const Buffers& buffers);

  void write(const Transfer& transfer) { write_or_hold(transfer); }
  void write(const Run& run) { write_or_hold(run); }
  int64_t count() const { return written_; }
  // Adds the diagnostics of all that was written.
  void finish();

  SimulatedTime simulated;

 private:
  struct Declared {
    TextId name;
    bool is_const;
  };
  struct Given;
  template <class Row>
  void write_or_hold(const Row& row);
  void pass(const Run& run, int64_t index, TextId name, bool is_const, BufferState& buffer,
            uint64_t offset_bytes);
  void pass_described(const Run& run, const Given& given,
                      const std::vector<XclbinMetadata::Argument>& arguments);
  void pass_undescribed(const Run& run, const Given& given);

  Context& context_;
  Parameters& parameters_;
  std::map<std::tuple<TextId, uint32_t, bool>, Declared> declared_;
  std::map<const std::string*, TextId> argument_names_;
  int64_t written_ = 0;
  int64_t failed_ = 0;
  int64_t unfinished_ = 0;
  int64_t bounded_ = 0;
  int64_t inferred_cus_ = 0;
};

}  // namespace xferprof::ingest
