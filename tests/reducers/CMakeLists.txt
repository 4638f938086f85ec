conformance_test(reducers LINK reducers generators oracles)
