conformance_test(torch-bridge LINK torch_bridge)
