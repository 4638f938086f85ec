conformance_test(compiler-cuda LINK compiler_worker corpus oracles)
target_sources(compiler-cuda-test PRIVATE ../cpu/random_graph.cpp ../cpu/reference.cpp)
