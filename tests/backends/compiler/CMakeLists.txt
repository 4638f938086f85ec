conformance_test(compiler LINK compiler_worker corpus generators oracles)
set_source_files_properties(lowerings_test.cpp PROPERTIES
  COMPILE_DEFINITIONS COMPILER_MANUAL="${PROJECT_SOURCE_DIR}/docs/compiler.md")

add_test(NAME compiler-package COMMAND ${CMAKE_COMMAND}
  -DBUILD=${PROJECT_BINARY_DIR} -DEXAMPLE=${PROJECT_SOURCE_DIR}/backends/compiler/example
  -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package -DCOMPILER=${CMAKE_CXX_COMPILER}
  "-DFLAGS=${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}"
  -P ${CMAKE_CURRENT_SOURCE_DIR}/package_test.cmake)
