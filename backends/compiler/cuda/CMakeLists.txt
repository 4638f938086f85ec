find_path(CUDA_INCLUDE nvrtc.h PATH_SUFFIXES targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
  targets/sbsa-linux/include REQUIRED)
find_library(NVRTC_LIBRARY nvrtc REQUIRED)

# The kernels' fixed text becomes strings, so that a program that has it needs no file beside it.
foreach(file text/prelude.cu text/library.cu text/shim.cu simulator/hooks.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  cmake_path(GET file STEM name)
  file(READ ${file} ${name})
endforeach()
file(CONFIGURE OUTPUT text.cpp @ONLY CONTENT [[
#include "backends/compiler/cuda/text.h"
namespace conformance::compiler::cuda {
const std::string_view prelude_text = R"cuda(@prelude@)cuda";
const std::string_view library_text = R"cuda(@library@)cuda";
const std::string_view shim_text = R"cuda(@hooks@@shim@)cuda";
}
]])

# The driver and NVRTC are loaded at run time, so only their headers are needed here.
conformance_library(compiler_cuda SOURCES *.cpp driver/*.cpp simulator/*.cpp OPTIONS -fPIC
  PUBLIC compiler_loops PRIVATE ${CMAKE_DL_LIBS})
target_sources(compiler_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/text.cpp)
conformance_compile(${CMAKE_CURRENT_BINARY_DIR}/text.cpp OPTIONS -fPIC)
target_include_directories(compiler_cuda SYSTEM PRIVATE ${CUDA_INCLUDE})
set_source_files_properties(driver/nvrtc.cpp PROPERTIES
  COMPILE_DEFINITIONS CONFORMANCE_NVRTC="${NVRTC_LIBRARY}")
set_source_files_properties(simulator/host_code.cpp PROPERTIES
  COMPILE_DEFINITIONS CONFORMANCE_CXX="${CMAKE_CXX_COMPILER}")
