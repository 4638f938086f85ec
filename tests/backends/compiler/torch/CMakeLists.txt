conformance_pytest(compiler-torch TOGETHER autograd backend gpu kernels)
set_property(TEST compiler-torch APPEND PROPERTY ENVIRONMENT_MODIFICATION
  PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/share/conformance/site)
conformance_imports_module(compiler-torch)
