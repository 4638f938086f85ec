conformance_pytest(compiler-torch TOGETHER autograd backend kernels)
