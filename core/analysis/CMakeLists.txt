xferprof_library(analysis USES store)
file(GLOB queries CONFIGURE_DEPENDS queries/*.sql)
xferprof_embed(xferprof_analysis named_query_files ${queries})
install(FILES ${queries} DESTINATION ${XFERPROF_DATA_DIR}/queries)
