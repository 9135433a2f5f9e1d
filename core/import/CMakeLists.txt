xferprof_library(import USES store LIBRARIES nlohmann_json::nlohmann_json ${XFERPROF_CSV_LIBRARY})
xferprof_headers(xferprof_import csv.h)
