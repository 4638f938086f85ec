#pragma once

#include <span>
#include <vector>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "backends/compiler/cpu/target.h"
#include "backends/compiler/ir/primitive.h"
#include "program/scalar.h"

/// The pieces of a kernel's body. A value is a vector where it varies from lane to lane, and a
/// scalar elsewhere. Bool is `i1`, and the 16-bit floats are their bits.
namespace conformance::compiler::cpu {

/// An instruction builder that knows what it builds for.
struct Code : llvm::IRBuilder<> {
  Code(llvm::Module& module, Target target)
      : IRBuilder(module.getContext()), module(module), target(target) {}

  llvm::Module& module;
  Target target;
};

using Operands = std::vector<llvm::Value*>;

/// 1 for a scalar.
inline unsigned lanes_of(const llvm::Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector ? vector->getNumElements() : 1;
}

inline llvm::Type* with_lanes(llvm::Type* element, unsigned lanes) {
  return lanes == 1 ? element : llvm::FixedVectorType::get(element, lanes);
}

/// `value` in every lane, unless it has its lanes already.
inline llvm::Value* spread(Code& code, llvm::Value* value, unsigned lanes) {
  return lanes_of(value) == lanes ? value : code.CreateVectorSplat(lanes, value);
}

inline llvm::Value* number_like(const llvm::Value* model, double value) {
  return llvm::ConstantFP::get(model->getType(), value);
}

inline llvm::Value* magnitude(Code& code, llvm::Value* x) {
  return code.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
}

inline llvm::Value* fma(Code& code, llvm::Value* x, llvm::Value* y, llvm::Value* z) {
  return code.CreateIntrinsic(llvm::Intrinsic::fma, {x->getType()}, {x, y, z});
}

// arithmetic.cpp

llvm::Type* type_of(Code& code, DType dtype);
llvm::Constant* constant(Code& code, DType dtype, const Scalar& value);
llvm::Value* convert(Code& code, llvm::Value* value, DType from, DType to);
/// Any real elementwise primitive but `Convert`. `dtype` is that of the last operand.
llvm::Value* apply(Code& code, Primitive primitive, DType dtype, Operands operands);
Operands identity(Code& code, Combiner combiner, DType dtype);
Operands combine(Code& code, Combiner combiner, DType dtype, const Operands& left,
                 const Operands& right);
Operands combine_lanes(Code& code, Combiner combiner, DType dtype, Operands vectors);

// elementary.cpp

/// A function that no instruction computes, to within two ulps. The operands have one type.
llvm::Value* elementary(Code& code, Primitive primitive, const Operands& operands);

/// SLEEF's functions have the primitives' names.
llvm::Value* call_sleef(Code& code, Primitive primitive, const Operands& operands);

// single.cpp

/// Null if the function of a float32 has no inline form.
llvm::Value* inline_single(Code& code, Primitive primitive, llvm::Value* x);

// memory.cpp

/// The lanes that the current iteration runs.
struct ActiveLanes {
  unsigned width = 1;
  /// An `i32`: how many of the first lanes are in range. Null if all are.
  llvm::Value* count = nullptr;
};

/// An integer that is `first + lane * step + irregular[lane]`.
struct LaneIndex {
  llvm::Value* first;
  llvm::Value* step;
  llvm::Value* irregular = nullptr;
};

/// Null if every lane is active.
llvm::Value* mask_of(Code& code, ActiveLanes lanes);
/// A scalar if the index is the same in every lane.
llvm::Value* materialize(Code& code, const LaneIndex& index, unsigned lanes);
/// Loads `count` adjacent elements in each lane.
Operands load(Code& code, DType dtype, llvm::Value* buffer, const LaneIndex& index,
              ActiveLanes lanes, unsigned count);
/// With `streams`, whole aligned vectors bypass the cache, and a fence has to follow.
void store(Code& code, DType dtype, llvm::Value* buffer, const LaneIndex& index, ActiveLanes lanes,
           Operands values, bool streams);

}  // namespace conformance::compiler::cpu
