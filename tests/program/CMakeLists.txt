conformance_test(program LINK program)
