find_package(CLI11 REQUIRED)

conformance_executable(conformance SOURCES *.cpp commands/*.cpp LINK campaign version CLI11::CLI11)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
