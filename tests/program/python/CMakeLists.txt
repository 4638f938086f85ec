conformance_test(python-source LINK corpus)
