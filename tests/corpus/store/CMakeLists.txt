conformance_test(store LINK store)
