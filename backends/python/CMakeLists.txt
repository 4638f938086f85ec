conformance_data(. python)
