# Libraries that more than one folder uses. The others are found where they are used.
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS headers)
find_package(Threads REQUIRED)
# A package that can move sets a path relative to its own bin/.
find_program(CONFORMANCE_PYTHON python3 REQUIRED)

# TorchConfig.cmake probes for CUDA, MKL and Protobuf; the reference needs none of them.
find_path(LIBTORCH_INCLUDE ATen/ATen.h REQUIRED)
find_library(LIBTORCH_CPU torch_cpu REQUIRED)
find_library(LIBTORCH_C10 c10 REQUIRED)
add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE
  ${LIBTORCH_INCLUDE} ${LIBTORCH_INCLUDE}/torch/csrc/api/include)
target_link_libraries(libtorch INTERFACE ${LIBTORCH_CPU} ${LIBTORCH_C10})
