# LLVMConfig.cmake needs a C compiler to probe for LLVM's own dependencies; the shared library
# already links them.
find_path(LLVM_INCLUDE llvm/IR/IRBuilder.h REQUIRED)
find_library(LLVM_LIBRARY LLVM-22 REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)

if(CONFORMANCE_SANITIZED)
  # LLVM's headers change with ASan, so the code that includes them must match the library.
  set(like_llvm -fno-sanitize=address)
endif()
conformance_library(compiler_cpu SOURCES *.cpp OPTIONS -fPIC ${like_llvm}
  PUBLIC compiler_runtime PRIVATE ${LLVM_LIBRARY})
target_include_directories(compiler_cpu SYSTEM PRIVATE ${LLVM_INCLUDE})
set_source_files_properties(jit.cpp PROPERTIES
  COMPILE_DEFINITIONS CONFORMANCE_SLEEF="${SLEEF_LIBRARY}")
