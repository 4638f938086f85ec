# shellcheck shell=bash
# What PyTorch's exporter needs, and the runtime.
pip_install onnx==1.24.0 onnx-ir==1.2.0 onnxscript==0.7.2 onnxruntime==1.32.0
