#include <array>
#include <numbers>

#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include "backends/compiler/cpu/code.h"

namespace conformance::compiler::cpu {
namespace {

using llvm::Value;

bool is_single(const Value* x) { return x->getType()->getScalarType()->isFloatTy(); }

/// SLEEF's functions have the primitives' names. One call takes a scalar or a native vector.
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

Value* number_like(const Value* model, double value) {
  return llvm::ConstantFP::get(model->getType(), value);
}

Value* magnitude(Code& code, Value* x) {
  return code.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
}

Value* fma(Code& code, Value* x, Value* y, Value* z) {
  return code.CreateIntrinsic(llvm::Intrinsic::fma, {x->getType()}, {x, y, z});
}

/// The constant coefficient comes first.
Value* polynomial(Code& code, std::span<const float> coefficients, Value* x) {
  Value* first = number_like(x, coefficients.front());
  if (coefficients.size() == 1) return first;
  return fma(code, polynomial(code, coefficients.subspan(1), x), x, first);
}

/// SLEEF's erf works in pairs of floats, which would be most of the time of a GELU. These are
/// weighted minimax fits: of erf(x) / x - 1 in x^2 up to 1, and of the square root of erfc(x) in
/// x - 1 from there to 4, where erf rounds to 1.
Value* single_erf(Code& code, Value* x) {
  static constexpr std::array near{0.12837917F,  -0.37612626F,   0.11283579F,  -0.026853347F,
                                   0.005187162F, -0.0007997853F, 7.806903e-05F};
  static constexpr std::array far{0.39660966F,    -0.5233224F,    0.17811134F,    0.060155205F,
                                  -0.046011947F,  -0.0052190744F, 0.0110970205F,  -0.0032603678F,
                                  0.00016926836F, 7.5712946e-05F, -1.0477368e-05F};
  Value* one = number_like(x, 1);
  Value* four = number_like(x, 4);
  Value* size = magnitude(code, x);
  Value* capped = code.CreateSelect(code.CreateFCmpOGT(size, four), four, size);
  Value* root = polynomial(code, far, code.CreateFSub(capped, one));
  Value* large = code.CreateCopySign(fma(code, code.CreateFNeg(root), root, one), x);
  Value* small = fma(code, polynomial(code, near, code.CreateFMul(x, x)), x, x);
  return code.CreateSelect(code.CreateFCmpOLT(size, one), small, large);
}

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

Value* elementary(Code& code, Primitive primitive, const Operands& operands) {
  if (primitive == Primitive::Erf && is_single(operands[0])) return single_erf(code, operands[0]);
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
