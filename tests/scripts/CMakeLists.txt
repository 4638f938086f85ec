conformance_pytest(scripts TOGETHER capture comparison kinds reduction)
