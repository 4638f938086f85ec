conformance_pytest(scripts TOGETHER capture comparison exported kinds reduction)
