# `./dev package` builds this with rattler-build. It packs the checkout's last commit.
package:
  name: conformance
  version: 0.1.0

source:
  git: ../..

build:
  number: 0
  # Clang finds headers and libraries in the prefix that it is installed in.
  merge_build_and_host_envs: true
  script:
    # A relative path to Python, so that the package can be installed in any prefix.
    - >-
      cmake -S . -B build -G Ninja -Wno-dev -DBUILD_TESTING=OFF -DCONFORMANCE_PYTHON=python3
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DCMAKE_CXX_FLAGS=
      -DCMAKE_CXX_COMPILER="$PREFIX/bin/clang++" -DCMAKE_LINKER_TYPE=LLD
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX"
    - cmake --build build --target product guided --parallel "$CPU_COUNT"
    - cmake --install build --component product

# The versions are those of environment.yml, which a test checks.
requirements:
  host:
    - libtorch=2.14.1
    - pytorch-cpu=2.14.1
    - clangxx=22.1.0
    - compiler-rt=22.1.0
    - lld=22.1.0
    - gxx=15
    - sysroot_linux-64=2.28
    - cmake=4.4
    - ninja=1.13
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
    - cuda-nvrtc-dev=13.0
    - cuda-driver-dev=13.0
    - cuda-cudart-dev=13.0
  # The libraries above add themselves, but for LLVM.
  run:
    - libllvm22>=22.1.0
    - python=3.13
    - pytorch-cpu=2.14.1
    - numpy=2.5
    - gxx=15
    - clangxx=22.1.0
  ignore_run_exports:
    from_package:
      - cuda-cudart-dev

tests:
  - script:
      - conformance --version
      - conformance run --suite complex
      - conformance run --suite scalars --filter 'add/*' --backend cuda-sim
      - conformance fuzz --cases 200 --seed 1
      - >-
        python -c "import torch; z = torch.randn(9, dtype=torch.cfloat); f = lambda z: (z * 2j).exp();
        g = torch.compile(f, backend='conformance', options={'fallback': False});
        torch.testing.assert_close(g(z), f(z))"

about:
  summary: A fuzzer for tensor compilers
  license: MIT
  license_file: LICENSE
