conformance_test(generators LINK generators oracles)
