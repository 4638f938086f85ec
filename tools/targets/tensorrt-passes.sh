# shellcheck shell=bash
# Its passes are Python, and need none of the gigabytes of TensorRT that it depends on.
pip_install --no-deps torch-tensorrt==2.14.0 dllist==2.0.0
