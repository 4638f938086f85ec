conformance_test(variant LINK variant oracles generators reducers)
