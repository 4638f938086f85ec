conformance_data(. scripts)
