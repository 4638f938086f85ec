# Everything that building, testing and running need. The launcher keys its cache on this file.
name: conformance
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The reference, and the default PyTorch under test.
  - python=3.13
  - pytorch-cpu=2.14.1
  - libtorch=2.14.1
  - numpy=2.5
  # The toolchain. Clang takes its C++ headers from gxx, and Inductor compiles with gxx.
  - clangxx=22.1.0
  - compiler-rt=22.1.0
  - lld=22.1.0
  - gxx=15
  # The oldest C library that a bundle's runner must start on.
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  # Libraries.
  - llvmdev=22.1.0
  - zlib=1.3
  - sleef=3.9
  - mpc=1.4
  - libboost-devel=1.91
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - fmt=12.1
  - cli11=2.7
  - sqlitecpp=3.3
  - xxhash=0.8
  # The CUDA back end's headers, and NVRTC, which compiles kernels without a GPU.
  - cuda-nvrtc-dev=13.0
  - cuda-driver-dev=13.0
  - cuda-cudart-dev=13.0
  # Tests and linters.
  - gtest=1.17
  - benchmark=1.9
  - pytest=9.1
  - clang-tools=22.1.0
  - ruff=0.16
  - mypy=1.20
  - shellcheck=0.11
