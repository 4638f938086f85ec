# For ./dev bench instructions.
name: cuobjdump
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-cuobjdump=13.0
  - cuda-nvdisasm=13.0
