find_package(tomlplusplus REQUIRED)

conformance_library(corpus SOURCES *.cpp notation/*.cpp
  PUBLIC program
  PRIVATE tomlplusplus::tomlplusplus)
conformance_data(. corpus)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/store/CMakeLists.txt)
  add_subdirectory(store)
endif()
