// The one writer of traces, shared by ingest, import, merge and prediction.
#pragma once

#include <memory>

#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof {

// Add rows in any order (nearly by id is fastest), fill the catalog, call finalise() from the analysis, and
// commit(). Nothing appears under the output's name before that.
class TraceWriter {
 public:
  // `origin` is captured, imported, merged or predicted.
  TraceWriter(OutputFile output, std::string_view origin);
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;
  ~TraceWriter();

  Catalog& catalog() { return catalog_; }

  EventId new_event_id() { return static_cast<EventId>(++last_event_); }
  BufferId new_buffer_id() { return static_cast<BufferId>(++last_buffer_); }
  RangeId new_range_id() { return static_cast<RangeId>(++last_range_); }

  // Row is any struct of rows.h. A repeated run argument or dependency is dropped.
  template <class Row>
  void add(const Row& row);

  // Makes the recording at least this long. It always covers every row.
  void extend_to(Ns end_ns);
  Ns duration_ns() const { return duration_ns_; }

  // The rows so far, with a copy of the catalog. Rows may be added to other tables while it reads.
  TraceReader read();

  void commit();

 private:
  class Batch;
  void flush();

  OutputFile output_;
  Database database_;
  Catalog catalog_;
  std::vector<std::unique_ptr<Batch>> batches_;
  uint32_t last_event_ = 0;
  uint32_t last_buffer_ = 0;
  uint32_t last_range_ = 0;
  Ns duration_ns_ = 0;
};

// Makes SQL on the reader's connection see the reader's catalog: if that is not the file's, it is put into
// temporary tables, which SQLite finds first.
void show_catalog_to_sql(const TraceReader& trace);

}  // namespace xferprof
