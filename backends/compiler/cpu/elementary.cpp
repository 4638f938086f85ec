#include <numbers>

#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "backends/compiler/cpu/code.h"

namespace conformance::compiler::cpu {
namespace {

using llvm::Value;

bool is_single(const Value* x) { return x->getType()->getScalarType()->isFloatTy(); }

// SLEEF gives up on some arguments whose results are finite. Each function below has a simple form
// there.

/// cosh x = |sinh x| = e^|x| / 2, which is finite for a while after e^|x| is not.
Value* hyperbolic(Code& code, Primitive primitive, Value* x) {
  Value* size = magnitude(code, x);
  Value* root = call_sleef(code, Primitive::Exp, {code.CreateFMul(size, number_like(x, 0.5))});
  Value* large = code.CreateFMul(code.CreateFMul(root, number_like(x, 0.5)), root);
  if (primitive == Primitive::Sinh) large = code.CreateCopySign(large, x);
  const double limit = is_single(x) ? 88.5 : 709;
  return code.CreateSelect(code.CreateFCmpOGT(size, number_like(x, limit)), large,
                           call_sleef(code, primitive, {x}));
}

/// acosh x = |asinh x| = log |x| + log 2.
Value* inverse_hyperbolic(Code& code, Primitive primitive, Value* x) {
  Value* size = primitive == Primitive::Asinh ? magnitude(code, x) : x;
  Value* large =
      code.CreateFAdd(call_sleef(code, Primitive::Log, {size}), number_like(x, std::numbers::ln2));
  return code.CreateSelect(code.CreateFCmpOGT(size, number_like(x, 0x1p60)),
                           code.CreateCopySign(large, x), call_sleef(code, primitive, {x}));
}

/// log1p x = log1p (x / 256) + 8 log 2.
Value* log1p(Code& code, Value* x) {
  Value* is_large = code.CreateFCmpOGT(x, number_like(x, 0x1p120));
  Value* scaled = code.CreateSelect(is_large, code.CreateFMul(x, number_like(x, 0x1p-8)), x);
  Value* result = call_sleef(code, Primitive::Log1p, {scaled});
  return code.CreateSelect(is_large, code.CreateFAdd(result, number_like(x, 8 * std::numbers::ln2)),
                           result);
}

}  // namespace

Value* call_sleef(Code& code, Primitive primitive, const Operands& operands) {
  llvm::Type* type = operands.front()->getType();
  const bool single = is_single(operands.front());
  const unsigned lanes = lanes_of(operands.front());
  const unsigned native = code.target.vector_bytes / (single ? 4 : 8);
  if (lanes > native) {
    Operands pieces;
    for (unsigned first = 0; first < lanes; first += native) {
      Operands piece = operands;
      for (Value*& operand : piece) {
        operand = code.CreateShuffleVector(operand, llvm::createSequentialMask(first, native, 0));
      }
      pieces.push_back(call_sleef(code, primitive, piece));
    }
    return llvm::concatenateVectors(code, pieces);
  }

  const std::string name =
      fmt::format("Sleef_{}_{}{}{}_{}{}", code.target.sleef_family, primitive, single ? 'f' : 'd',
                  lanes, primitive == Primitive::Hypot ? "u05" : "u10",
                  lanes == 1 ? code.target.sleef_scalar_suffix : code.target.sleef_vector_suffix);
  const std::vector<llvm::Type*> parameters(operands.size(), type);
  auto* function = llvm::cast<llvm::Function>(
      code.module.getOrInsertFunction(name, llvm::FunctionType::get(type, parameters, false))
          .getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return code.CreateCall(function, operands);
}

Value* elementary(Code& code, Primitive primitive, const Operands& operands) {
  if (is_single(operands[0])) {
    if (Value* inlined = inline_single(code, primitive, operands[0])) return inlined;
  }
  switch (primitive) {
    case Primitive::Sinh:
    case Primitive::Cosh: return hyperbolic(code, primitive, operands[0]);
    case Primitive::Asinh:
    case Primitive::Acosh: return inverse_hyperbolic(code, primitive, operands[0]);
    case Primitive::Log1p: return log1p(code, operands[0]);
    default: return call_sleef(code, primitive, operands);
  }
}

}  // namespace conformance::compiler::cpu
