# What the Python module links is position-independent.
conformance_library(compiler_ir SOURCES ir/*.cpp interpreter/*.cpp OPTIONS -fPIC PUBLIC program)
conformance_library(compiler_stablehlo SOURCES stablehlo/*.cpp PUBLIC compiler_ir)

add_subdirectory(loops)
add_subdirectory(runtime)
add_subdirectory(cpu)
add_subdirectory(cuda)

conformance_library(compiler SOURCES *.cpp frontend/*.cpp lowerings/*.cpp passes/*.cpp OPTIONS -fPIC
  PUBLIC compiler_cpu compiler_cuda compiler_ir)

# The worker, unlike the compiler, has libtorch: it supplies the eager fallback.
conformance_library(compiler_worker SOURCES worker/*.cpp EXCLUDE worker/main.cpp
  PUBLIC backends compiler PRIVATE compiler_stablehlo torch_bridge)
conformance_executable(conformance-cpu SOURCES worker/main.cpp LINK compiler_worker)

add_subdirectory(torch)
add_subdirectory(package)
