conformance_test(oracles LINK oracles)
