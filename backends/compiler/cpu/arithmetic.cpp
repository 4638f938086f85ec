#include <algorithm>

#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>

#include "backends/compiler/cpu/code.h"
#include "backends/compiler/ir/graph.h"
#include "backends/compiler/ir/identity.h"
#include "program/elements.h"
#include "program/error.h"

namespace conformance::compiler::cpu {
namespace {

using llvm::Value;

bool is_signed(DType dtype) { return is_integer(dtype) && dtype != DType::UInt8; }

llvm::Constant* integer_like(const Value* model, std::int64_t value) {
  return llvm::ConstantInt::getSigned(model->getType(), value);
}

Value* widen_half(Code& code, Value* bits, DType dtype) {
  const auto shaped = [&](llvm::Type* element) { return with_lanes(element, lanes_of(bits)); };
  if (dtype == DType::Float16) {
    return code.CreateFPExt(code.CreateBitCast(bits, shaped(code.getHalfTy())),
                            shaped(code.getFloatTy()));
  }
  return code.CreateBitCast(code.CreateShl(code.CreateZExt(bits, shaped(code.getInt32Ty())), 16),
                            shaped(code.getFloatTy()));
}

Value* narrow_to_half(Code& code, Value* value, DType dtype) {
  const auto shaped = [&](llvm::Type* element) { return with_lanes(element, lanes_of(value)); };
  if (dtype == DType::Float16) {
    return code.CreateBitCast(code.CreateFPTrunc(value, shaped(code.getHalfTy())),
                              shaped(code.getInt16Ty()));
  }
  // The instructions for bfloat16 flush subnormals, so round to nearest even on the bits.
  Value* bits = code.CreateBitCast(value, shaped(code.getInt32Ty()));
  Value* bias =
      code.CreateAdd(code.CreateAnd(code.CreateLShr(bits, 16), 1), integer_like(bits, 0x7FFF));
  Value* rounded = code.CreateSelect(code.CreateFCmpUNO(value, value), integer_like(bits, 0x7FC0),
                                     code.CreateLShr(code.CreateAdd(bits, bias), 16));
  return code.CreateTrunc(rounded, shaped(code.getInt16Ty()));
}

/// The instructions trap on a zero divisor and on the minimum over -1, so neither reaches them.
Value* divide_integers(Code& code, Primitive primitive, DType dtype, Value* x, Value* y) {
  const bool is_quotient = primitive == Primitive::Div;
  Value* one = integer_like(y, 1);
  Value* nonzero = code.CreateSelect(code.CreateIsNull(y), one, y);
  if (!is_signed(dtype)) {
    return is_quotient ? code.CreateUDiv(x, nonzero) : code.CreateURem(x, nonzero);
  }
  Value* negates = code.CreateICmpEQ(y, integer_like(y, -1));
  Value* safe = code.CreateSelect(negates, one, nonzero);
  if (!is_quotient) return code.CreateSRem(x, safe);
  return code.CreateSelect(negates, code.CreateNeg(x), code.CreateSDiv(x, safe));
}

Value* apply_to_integers(Code& code, Primitive primitive, DType dtype, Value* x, Value* y) {
  const auto less = [&](Value* left, Value* right) {
    return is_signed(dtype) ? code.CreateICmpSLT(left, right) : code.CreateICmpULT(left, right);
  };
  switch (primitive) {
    case Primitive::Neg: return code.CreateNeg(x);
    case Primitive::Abs:
      return code.CreateSelect(less(x, integer_like(x, 0)), code.CreateNeg(x), x);
    case Primitive::Not: return code.CreateNot(x);
    case Primitive::Add: return code.CreateAdd(x, y);
    case Primitive::Sub: return code.CreateSub(x, y);
    case Primitive::Mul: return code.CreateMul(x, y);
    case Primitive::Div:
    case Primitive::Rem: return divide_integers(code, primitive, dtype, x, y);
    case Primitive::Max: return code.CreateSelect(less(x, y), y, x);
    case Primitive::Min: return code.CreateSelect(less(y, x), y, x);
    case Primitive::And: return code.CreateAnd(x, y);
    case Primitive::Or: return code.CreateOr(x, y);
    case Primitive::Xor: return code.CreateXor(x, y);
    case Primitive::Equal: return code.CreateICmpEQ(x, y);
    case Primitive::Less: return less(x, y);
    case Primitive::LessEqual: return code.CreateNot(less(y, x));
    default: throw InternalError(fmt::format("{} of {}", primitive, dtype));
  }
}

Value* apply_to_floats(Code& code, Primitive primitive, const Operands& operands) {
  Value* x = operands.front();
  Value* y = operands.back();
  const auto intrinsic = [&](llvm::Intrinsic::ID id) {
    return code.CreateIntrinsic(id, {x->getType()}, operands);
  };
  // The inner selection is one instruction on x86, and lets a NaN in `x` through.
  const auto y_if = [&](Value* test) {
    return code.CreateSelect(code.CreateFCmpUNO(y, y), y, code.CreateSelect(test, y, x));
  };
  switch (primitive) {
    case Primitive::Neg: return code.CreateFNeg(x);
    case Primitive::Abs: return intrinsic(llvm::Intrinsic::fabs);
    case Primitive::Floor: return intrinsic(llvm::Intrinsic::floor);
    case Primitive::Ceil: return intrinsic(llvm::Intrinsic::ceil);
    case Primitive::Round: return intrinsic(llvm::Intrinsic::roundeven);
    case Primitive::Trunc: return intrinsic(llvm::Intrinsic::trunc);
    case Primitive::Sqrt: return intrinsic(llvm::Intrinsic::sqrt);
    case Primitive::Copysign: return intrinsic(llvm::Intrinsic::copysign);
    case Primitive::Fma: return intrinsic(llvm::Intrinsic::fma);
    case Primitive::Add: return code.CreateFAdd(x, y);
    case Primitive::Sub: return code.CreateFSub(x, y);
    case Primitive::Mul: return code.CreateFMul(x, y);
    case Primitive::Div: return code.CreateFDiv(x, y);
    // This calls the C library for each lane. SLEEF's fmod is undefined for huge quotients.
    case Primitive::Rem: return code.CreateFRem(x, y);
    case Primitive::Max: return y_if(code.CreateFCmpOGT(y, x));
    case Primitive::Min: return y_if(code.CreateFCmpOLT(y, x));
    case Primitive::Equal: return code.CreateFCmpOEQ(x, y);
    case Primitive::Less: return code.CreateFCmpOLT(x, y);
    case Primitive::LessEqual: return code.CreateFCmpOLE(x, y);
    default: return elementary(code, primitive, operands);
  }
}

}  // namespace

llvm::Type* type_of(Code& code, DType dtype) {
  switch (dtype) {
    case DType::Bool: return code.getInt1Ty();
    case DType::Float32: return code.getFloatTy();
    case DType::Float64: return code.getDoubleTy();
    default: return code.getIntNTy(8 * size_of(dtype));
  }
}

llvm::Constant* constant(Code& code, DType dtype, const Scalar& value) {
  llvm::Type* type = type_of(code, dtype);
  if (type->isFloatingPointTy()) return llvm::ConstantFP::get(type, value.to_double());
  if (!is_half_width(dtype)) return llvm::ConstantInt::get(type, value.to_int(), is_signed(dtype));
  std::uint16_t bits = 0;
  conformance::store(dtype, reinterpret_cast<std::byte*>(&bits), value);
  return code.getInt16(bits);
}

Value* convert(Code& code, Value* value, DType from, DType to) {
  if (from == to) return value;
  if (is_half_width(from)) return convert(code, widen_half(code, value, from), DType::Float32, to);
  if (is_half_width(to))
    return narrow_to_half(code, convert(code, value, from, DType::Float32), to);
  llvm::Type* type = with_lanes(type_of(code, to), lanes_of(value));
  llvm::Constant* zero = llvm::Constant::getNullValue(value->getType());
  if (!is_floating(from)) {
    if (to == DType::Bool) return code.CreateICmpNE(value, zero);
    if (is_integer(to)) return code.CreateIntCast(value, type, is_signed(from));
    return is_signed(from) ? code.CreateSIToFP(value, type) : code.CreateUIToFP(value, type);
  }
  if (to == DType::Bool) return code.CreateFCmpUNE(value, zero);
  if (is_floating(to)) return code.CreateFPCast(value, type);
  // Out of range the conversion is poison, which freezing turns into some number.
  Value* wide = code.CreateFPToSI(value, with_lanes(code.getInt64Ty(), lanes_of(value)));
  return code.CreateTrunc(code.CreateFreeze(wide), type);
}

Value* apply(Code& code, Primitive primitive, DType dtype, Operands operands) {
  const unsigned lanes = lanes_of(std::ranges::max(operands, {}, lanes_of));
  for (Value*& operand : operands) operand = spread(code, operand, lanes);
  if (primitive == Primitive::Select)
    return code.CreateSelect(operands[0], operands[1], operands[2]);
  if (is_half_width(dtype)) throw InternalError(fmt::format("{} of {}", primitive, dtype));
  if (is_floating(dtype)) return apply_to_floats(code, primitive, operands);
  return apply_to_integers(code, primitive, dtype, operands.front(), operands.back());
}

Operands identity(Code& code, Combiner combiner, DType dtype) {
  Operands parts{constant(code, dtype, identity_of(combiner, dtype))};
  if (combiner == Combiner::ComplexProduct) parts.push_back(constant(code, dtype, 0));
  return parts;
}

Operands combine(Code& code, Combiner combiner, DType dtype, const Operands& left,
                 const Operands& right) {
  const auto join = [&](Primitive primitive, Value* x, Value* y) {
    return apply(code, primitive, dtype, {x, y});
  };
  const auto times = [&](int x, int y) { return join(Primitive::Mul, left[x], right[y]); };
  switch (combiner) {
    case Combiner::Sum: return {join(Primitive::Add, left[0], right[0])};
    case Combiner::Product: return {times(0, 0)};
    case Combiner::Max: return {join(Primitive::Max, left[0], right[0])};
    case Combiner::Min: return {join(Primitive::Min, left[0], right[0])};
    case Combiner::ComplexProduct:
      return {join(Primitive::Sub, times(0, 0), times(1, 1)),
              join(Primitive::Add, times(0, 1), times(1, 0))};
  }
  return {};
}

Operands combine_lanes(Code& code, Combiner combiner, DType dtype, Operands vectors) {
  for (unsigned half = lanes_of(vectors.front()) / 2; half > 0; half /= 2) {
    const auto take = [&](Value* vector, unsigned first) {
      if (half == 1) return code.CreateExtractElement(vector, first);
      return code.CreateShuffleVector(vector, llvm::createSequentialMask(first, half, 0));
    };
    Operands low;
    Operands high;
    for (Value* vector : vectors) {
      low.push_back(take(vector, 0));
      high.push_back(take(vector, half));
    }
    vectors = combine(code, combiner, dtype, low, high);
  }
  return vectors;
}

}  // namespace conformance::compiler::cpu
