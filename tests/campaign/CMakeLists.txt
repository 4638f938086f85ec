conformance_test(campaign LINK campaign)
