conformance_pytest(compiler-torch TOGETHER autograd backend gpu kernels)
set_property(TEST compiler-torch APPEND PROPERTY ENVIRONMENT_MODIFICATION
  PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/share/conformance/site)

if(CONFORMANCE_SANITIZED)
  # ASan must be in Python before the module is, and must find the C++ library's `throw` by then.
  find_library(ASAN_LIBRARY clang_rt.asan-${CMAKE_SYSTEM_PROCESSOR} REQUIRED)
  find_library(CXX_LIBRARY libstdc++.so.6 REQUIRED)
  set_property(TEST compiler-torch PROPERTY ENVIRONMENT
    LD_PRELOAD=${ASAN_LIBRARY}:${CXX_LIBRARY} ASAN_OPTIONS=detect_leaks=0)
endif()
