conformance_test(compiler-cuda LINK compiler_worker corpus oracles)
target_sources(compiler-cuda-test PRIVATE ../cpu/random_graph.cpp ../cpu/reference.cpp)

add_library(stand-in-libraries MODULE stand_in/libraries.cpp)
target_include_directories(stand-in-libraries SYSTEM PRIVATE ${CUDA_INCLUDE})
# Like the real ones, it does not know that its callers pass a device's addresses as integers.
target_compile_options(stand-in-libraries PRIVATE -fno-sanitize=function)
add_dependencies(compiler-cuda-test stand-in-libraries)
target_compile_definitions(compiler-cuda-test PRIVATE
  STAND_IN_LIBRARIES="$<TARGET_FILE:stand-in-libraries>")
# It is as slow as the slower pytest files, and would otherwise run alone at the end.
set_tests_properties(compiler-cuda PROPERTIES COST 61)
