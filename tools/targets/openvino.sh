# shellcheck shell=bash
# Its one dependency beyond NumPy is the package that sends telemetry, which it can do without.
pip_install --no-deps openvino==2026.5.1
