# shellcheck shell=bash
# Torch-TensorRT's libraries load only beside PyPI's PyTorch, which has CUDA. This is several gigabytes.
pip_install --no-cache-dir --ignore-installed torch==2.14.1 torch-tensorrt==2.14.0
