"""What the simulator finds wrong with a kernel. A message's first paragraph names no kernel."""


class KernelError(RuntimeError):
    # The frame that happens to build or launch a kernel is no culprit, so one is searched for.
    has_origin = False


class CompilationError(KernelError):
    """Triton cannot compile it for sm_90."""


class LaunchError(KernelError):
    """CUDA would not start it."""


class DeviceAssertionError(KernelError):
    """One of its own checks has failed, as for an index that is out of range."""


class IllegalAccessError(KernelError):
    """A GPU mostly carries on after one, so this is never the error that a program expects."""
