conformance_test(compiler-cuda LINK compiler_cpu compiler_cuda)
target_sources(compiler-cuda-test PRIVATE ../cpu/random_graph.cpp ../cpu/reference.cpp)
