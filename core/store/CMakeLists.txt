xferprof_library(store USES common LIBRARIES SQLite::SQLite3 Threads::Threads)
xferprof_embed(xferprof_store schema_files ${CMAKE_CURRENT_SOURCE_DIR}/tables.sql
               ${CMAKE_CURRENT_SOURCE_DIR}/views.sql)
