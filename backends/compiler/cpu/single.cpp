// The commonest functions of a float32, as inline polynomials. A call to SLEEF spills every vector,
// and spends most of its time on a last half ulp. The coefficients are weighted minimax fits.

#include <array>
#include <numbers>

#include <llvm/IR/MDBuilder.h>

#include "backends/compiler/cpu/code.h"

namespace conformance::compiler::cpu {
namespace {

using llvm::Value;

/// Adding it rounds a small number to a whole one, which is then in the low bits.
constexpr double shifter = 0x1.8p23;

/// The constant coefficient comes first.
Value* polynomial(Code& code, std::span<const float> coefficients, Value* x) {
  Value* first = number_like(x, coefficients.front());
  if (coefficients.size() == 1) return first;
  return fma(code, polynomial(code, coefficients.subspan(1), x), x, first);
}

Value* bits_of(Code& code, Value* x) {
  return code.CreateBitCast(x, with_lanes(code.getInt32Ty(), lanes_of(x)));
}

/// `x` is `count * unit + rest`, for a unit that is the sum of `pieces`.
struct Reduced {
  Reduced(Code& code, Value* x, std::span<const double> pieces) : rest(x) {
    Value* shifted = fma(code, x, number_like(x, 1 / pieces[0]), number_like(x, shifter));
    Value* whole = code.CreateFSub(shifted, number_like(x, shifter));
    for (const double piece : pieces) rest = fma(code, whole, number_like(x, -piece), rest);
    count = bits_of(code, shifted);
  }

  Value* rest;
  /// An integer, of which only the low bits are meant.
  Value* count;
};

/// `near` where `is_near`. SLEEF is called only for a vector that has another lane.
Value* or_sleef(Code& code, Value* is_near, Value* near, Primitive primitive, Value* x) {
  llvm::BasicBlock* before = code.GetInsertBlock();
  auto* far = llvm::BasicBlock::Create(code.getContext(), "", before->getParent());
  auto* after = llvm::BasicBlock::Create(code.getContext(), "", before->getParent());
  code.CreateCondBr(lanes_of(x) == 1 ? is_near : code.CreateAndReduce(is_near), after, far,
                    llvm::MDBuilder(code.getContext()).createLikelyBranchWeights());
  code.SetInsertPoint(far);
  Value* mixed = code.CreateSelect(is_near, near, call_sleef(code, primitive, {x}));
  code.CreateBr(after);
  code.SetInsertPoint(after);
  llvm::PHINode* result = code.CreatePHI(x->getType(), 2);
  result->addIncoming(near, before);
  result->addIncoming(mixed, far);
  return result;
}

/// The sine and the cosine of one angle share all but the last steps.
Value* circular(Code& code, Primitive primitive, Value* x) {
  static constexpr std::array quarter_turn{0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50};
  static constexpr std::array of_sine{-0.16666654F, 0.008332106F, -0.00019507846F};
  static constexpr std::array of_cosine{-0.5F, 0.041666646F, -0.0013887298F, 2.4430088e-05F};
  const Reduced angle(code, x, quarter_turn);
  Value* square = code.CreateFMul(angle.rest, angle.rest);
  Value* sine =
      fma(code, code.CreateFMul(square, angle.rest), polynomial(code, of_sine, square), angle.rest);
  Value* cosine = fma(code, square, polynomial(code, of_cosine, square), number_like(x, 1));
  Value* quadrant = angle.count;
  if (primitive == Primitive::Cos)
    quadrant = code.CreateAdd(quadrant, llvm::ConstantInt::get(quadrant->getType(), 1));
  Value* size = code.CreateSelect(code.CreateIsNull(code.CreateAnd(quadrant, 1)), sine, cosine);
  Value* sign = code.CreateShl(code.CreateAnd(quadrant, 2), 30);
  Value* near = code.CreateBitCast(code.CreateXor(bits_of(code, size), sign), x->getType());
  if (primitive == Primitive::Sin)
    near = code.CreateSelect(code.CreateFCmpOEQ(x, number_like(x, 0)), x, near);
  return or_sleef(code, code.CreateFCmpOLT(magnitude(code, x), number_like(x, 0x1p16)), near,
                  primitive, x);
}

/// Far below zero it needs no help, so a masked score takes no call.
Value* exponential(Code& code, Value* x) {
  static constexpr std::array log_of_two{0x1.62e43p-1, -0x1.05c61p-29};
  static constexpr std::array series{1.0F,        1.0F,          0.49999994F,  0.16666521F,
                                     0.04166828F, 0.0083686905F, 0.0013819513F};
  const Reduced power(code, x, log_of_two);
  Value* scaled = code.CreateAdd(bits_of(code, polynomial(code, series, power.rest)),
                                 code.CreateShl(power.count, 23));
  Value* vanishes = code.CreateFCmpOLT(x, number_like(x, -104));
  Value* near =
      code.CreateSelect(vanishes, number_like(x, 0), code.CreateBitCast(scaled, x->getType()));
  Value* is_normal = code.CreateFCmpOLT(magnitude(code, x), number_like(x, 87));
  return or_sleef(code, code.CreateOr(is_normal, vanishes), near, Primitive::Exp, x);
}

/// `x` is a power of two times a number between 2/3 and 4/3.
Value* logarithm(Code& code, Value* x) {
  static constexpr std::array series{-0.5F,         0.33333215F,  -0.24999805F,
                                     0.2001043F,    -0.16680248F, 0.14005668F,
                                     -0.121868856F, 0.13984945F,  -0.12882249F};
  Value* bits = bits_of(code, x);
  Value* power = code.CreateAShr(code.CreateSub(bits, bits_of(code, number_like(x, 2.0 / 3))), 23);
  Value* factor = code.CreateBitCast(code.CreateSub(bits, code.CreateShl(power, 23)), x->getType());
  Value* excess = code.CreateFSub(factor, number_like(x, 1));
  Value* small =
      fma(code, code.CreateFMul(excess, excess), polynomial(code, series, excess), excess);
  Value* near =
      fma(code, code.CreateSIToFP(power, x->getType()), number_like(x, std::numbers::ln2), small);
  Value* is_normal = code.CreateAnd(code.CreateFCmpOGE(x, number_like(x, 0x1p-126)),
                                    code.CreateFCmpOLT(x, number_like(x, 0x1p127)));
  return or_sleef(code, is_normal, near, Primitive::Log, x);
}

/// The fits are of erf(x) / x - 1 in x^2 up to 1, and of the square root of erfc(x) in x - 1 from
/// there to 4, where erf rounds to 1.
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

}  // namespace

Value* inline_single(Code& code, Primitive primitive, Value* x) {
  if (primitive == Primitive::Erf) return single_erf(code, x);
  // Without the instruction, each fused step would be a call.
  if (!code.target.has_fma()) return nullptr;
  switch (primitive) {
    case Primitive::Sin:
    case Primitive::Cos: return circular(code, primitive, x);
    case Primitive::Exp: return exponential(code, x);
    case Primitive::Log: return logarithm(code, x);
    default: return nullptr;
  }
}

}  // namespace conformance::compiler::cpu
