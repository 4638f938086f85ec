find_package(tomlplusplus REQUIRED)

conformance_library(generators SOURCES *.cpp */*.cpp
  PUBLIC program
  PRIVATE Boost::headers tomlplusplus::tomlplusplus)
conformance_data(profiles profiles)
conformance_data(recorded recorded)
