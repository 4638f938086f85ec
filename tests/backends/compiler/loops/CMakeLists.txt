conformance_test(compiler-loops LINK compiler_loops)
