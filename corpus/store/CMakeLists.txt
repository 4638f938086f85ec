find_package(SQLiteCpp REQUIRED)
conformance_library(store SOURCES *.cpp PUBLIC program PRIVATE SQLiteCpp)
conformance_data(../known.json known.json)
