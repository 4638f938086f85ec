conformance_pytest(scripts)
