conformance_pytest(cli)
