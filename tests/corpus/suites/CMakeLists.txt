conformance_test(suites LINK corpus oracles)
