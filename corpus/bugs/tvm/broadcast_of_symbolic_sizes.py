"""any operator, add on float32 with dynamic=True: InternalError: CodeGenVM cannot emit this Relax operator directly. Run the appropriate lowering pass, or route the opera... (in codegen_vm.cc:virtual tvm::runtime::vm::Instruction::Arg tvm::relax::codegen_vm::CodeGenVM::VisitExpr_(const tvm::CallNo...)

Seen with PyTorch 2.14.1, apache-tvm 0.27.0.post1, apache-tvm-ffi 0.1.16, python 3.13.16.
"""

import functools

import torch
from conformance_worker.exported import find_compiler

compile_function = functools.partial(find_compiler("tvm").compile, layer="tvm")


class Model(torch.nn.Module):
    def __init__(self, buffer):
        super().__init__()
        self.register_buffer("buffer", buffer)

    def fn(self, x, y):
        t = x @ self.buffer
        return t + y


def run(wrap):
    x = torch.ones((1,), dtype=torch.float32)
    buffer2 = torch.tensor([[1.0, 2.0]], dtype=torch.float32)
    y = torch.tensor([1.0, 2.0], dtype=torch.float32)
    model = Model(buffer2)
    fn = wrap(model.fn)
    out = fn(x, y)


run(lambda method: method)  # Eager is fine.
run(lambda method: compile_function(method, dynamic=True))
