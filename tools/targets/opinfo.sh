# shellcheck shell=bash
# What PyTorch's OpInfo imports, for tools/derive.
pip_install --no-deps expecttest==0.3.0
