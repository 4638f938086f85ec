find_package(tomlplusplus REQUIRED)

conformance_library(corpus SOURCES *.cpp notation/*.cpp
  PUBLIC program
  PRIVATE Boost::headers tomlplusplus::tomlplusplus)
conformance_data(. corpus)

add_subdirectory(store)
