find_package(CLI11 REQUIRED)

conformance_executable(conformance SOURCES *.cpp commands/*.cpp
  LINK campaign version Boost::headers CLI11::CLI11)
conformance_compile(arguments.cpp quantities.cpp OPTIONS -O0)
