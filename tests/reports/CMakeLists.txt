conformance_test(reports LINK corpus reports)
