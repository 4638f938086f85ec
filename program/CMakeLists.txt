conformance_library(program SOURCES *.cpp */*.cpp OPTIONS -fPIC
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers)
