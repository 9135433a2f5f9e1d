#include "core/ingest/early_rows.h"

#include <fmt/core.h>

namespace xferprof::ingest {

void drop_early_rows(TraceWriter& writer) {
  const TraceReader rows = writer.read();
  rows.database().execute(fmt::format(
      R"(create temp table early (id integer primary key);
         insert into early select id from _transfers where at_ns = 0 and status != {0};
         insert into early select id from _runs where at_ns = 0 and status != {0};
         delete from _transfers where id in early;
         delete from _runs where id in early;
         delete from _run_args where run in early;
         insert into early select id from _calls where at_ns = 0 and status != {0}
           except select call from _transfers where at_ns + queued_dt = 0
           except select call from _runs where at_ns + queued_dt = 0;
         delete from _calls where id in early;
         delete from _dependencies where after in early or before in early;
         update _buffers set alloc_ns = null, call = null where alloc_ns = 0 or call in early;
         drop table early)",
      static_cast<int>(Status::unfinished)));
}

}  // namespace xferprof::ingest
