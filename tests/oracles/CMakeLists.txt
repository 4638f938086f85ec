conformance_test(oracles LINK corpus oracles)
