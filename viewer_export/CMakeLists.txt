xferprof_library(viewer_export USES analysis LIBRARIES nlohmann_json::nlohmann_json)
