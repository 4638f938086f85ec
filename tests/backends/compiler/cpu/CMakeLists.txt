conformance_test(compiler-cpu LINK compiler_cpu)
