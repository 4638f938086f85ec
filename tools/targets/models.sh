# shellcheck shell=bash
# The libraries of third-party architectures that the suite `models` runs.
pip_install transformers==5.27.1 pillow==13.0.0
# With their dependencies, these two could bring a PyTorch of their own.
pip_install --no-deps timm==1.0.32 torchvision==0.29.1
# timm uses only torchvision's Python. PyPI's compiled operators load only beside a PyTorch with
# CUDA, and without them the import fails in this file, which describes them.
truncate --size 0 "$1"/lib/python*/site-packages/torchvision/_meta_registrations.py
