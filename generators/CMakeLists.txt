find_package(tomlplusplus REQUIRED)

conformance_library(generators SOURCES *.cpp */*.cpp
  PUBLIC program
  PRIVATE tomlplusplus::tomlplusplus)
conformance_data(profiles profiles)
