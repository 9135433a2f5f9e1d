xferprof_library(target USES open_trace LIBRARIES nlohmann_json::nlohmann_json)
file(GLOB boards CONFIGURE_DEPENDS boards/*.json)
xferprof_embed(xferprof_target board_files ${boards})
install(FILES ${boards} DESTINATION ${XFERPROF_DATA_DIR}/boards)
