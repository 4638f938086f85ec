conformance_pytest(compiler-torch TOGETHER autograd backend gpu kernels)
