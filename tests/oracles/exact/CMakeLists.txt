conformance_test(exact LINK exact)
