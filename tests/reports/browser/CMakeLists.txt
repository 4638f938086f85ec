# `./dev test` installs a Python with Selenium and Firefox beside the project's environment.
cmake_path(REPLACE_FILENAME CMAKE_PREFIX_PATH browser OUTPUT_VARIABLE browser)
set(CONFORMANCE_PYTHON ${browser}/bin/python)
conformance_pytest(browser)
