xferprof_library(import USES store LIBRARIES nlohmann_json::nlohmann_json)
