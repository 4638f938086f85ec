#include <algorithm>
#include <optional>

#include <llvm/Analysis/VectorUtils.h>

#include "backends/compiler/cpu/code.h"

namespace conformance::compiler::cpu {
namespace {

using llvm::Value;

llvm::Type* stored_type(Code& code, DType dtype) {
  return dtype == DType::Bool ? code.getInt8Ty() : type_of(code, dtype);
}

/// The step between lanes, if it is known and small enough for one wide access.
std::optional<unsigned> short_step(const LaneIndex& index) {
  const auto* step = llvm::dyn_cast<llvm::ConstantInt>(index.step);
  if (index.irregular || !step || step->getZExtValue() > 2) return std::nullopt;
  return step->getZExtValue();
}

/// For a wide access in which each lane has `step` places, and uses the first `used`.
Value* wide_mask(Code& code, ActiveLanes lanes, unsigned step, unsigned used) {
  if (!lanes.count && used == step) return nullptr;
  std::vector<std::uint32_t> owners(lanes.width * step);
  for (unsigned place = 0; place < owners.size(); ++place) {
    owners[place] = place % step < used ? place / step : lanes.width;
  }
  Value* count = lanes.count ? lanes.count : code.getInt32(lanes.width);
  return code.CreateICmpSLT(llvm::ConstantDataVector::get(code.getContext(), owners),
                            spread(code, count, owners.size()));
}

/// The address of each lane's element number `part`.
Value* addresses(Code& code, llvm::Type* element, Value* buffer, const LaneIndex& index,
                 unsigned lanes, unsigned part) {
  Value* first = code.CreateGEP(element, buffer, index.first);
  if (part > 0) first = code.CreateConstGEP1_64(element, first, part);
  if (short_step(index) == 0) return first;
  return code.CreateGEP(element, first,
                        materialize(code, {code.getInt64(0), index.step, index.irregular}, lanes));
}

/// A streaming store needs an aligned address, which a buffer is likely but not certain to have.
void stream(Code& code, Value* vector, Value* address, llvm::Align least) {
  const llvm::Align needed(std::min<std::uint64_t>(vector->getType()->getPrimitiveSizeInBits() / 8,
                                                   code.target.vector_bytes));
  const auto new_block = [&] {
    return llvm::BasicBlock::Create(code.getContext(), "", code.GetInsertBlock()->getParent());
  };
  llvm::BasicBlock* aligned = new_block();
  llvm::BasicBlock* unaligned = new_block();
  llvm::BasicBlock* after = new_block();
  Value* excess =
      code.CreateAnd(code.CreatePtrToInt(address, code.getInt64Ty()), needed.value() - 1);
  code.CreateCondBr(code.CreateIsNull(excess), aligned, unaligned);

  code.SetInsertPoint(aligned);
  llvm::Metadata* yes = llvm::ConstantAsMetadata::get(code.getInt32(1));
  code.CreateAlignedStore(vector, address, needed)
      ->setMetadata(llvm::LLVMContext::MD_nontemporal, llvm::MDNode::get(code.getContext(), yes));
  code.CreateBr(after);
  code.SetInsertPoint(unaligned);
  code.CreateAlignedStore(vector, address, least);
  code.CreateBr(after);
  code.SetInsertPoint(after);
}

}  // namespace

Value* mask_of(Code& code, ActiveLanes lanes) { return wide_mask(code, lanes, 1, 1); }

Value* materialize(Code& code, const LaneIndex& index, unsigned lanes) {
  if (short_step(index) == 0) return index.first;
  Value* numbers = code.CreateStepVector(with_lanes(code.getInt64Ty(), lanes));
  Value* regular = code.CreateAdd(spread(code, index.first, lanes),
                                  code.CreateMul(numbers, spread(code, index.step, lanes)));
  return index.irregular ? code.CreateAdd(regular, index.irregular) : regular;
}

Operands load(Code& code, DType dtype, Value* buffer, const LaneIndex& index, ActiveLanes lanes,
              unsigned count) {
  llvm::Type* element = stored_type(code, dtype);
  const llvm::Align align(size_of(dtype));
  const auto zeros = [&](unsigned width) {
    return llvm::Constant::getNullValue(with_lanes(element, width));
  };
  Operands values;
  const std::optional<unsigned> step = short_step(index);
  if (step >= count) {
    Value* first = code.CreateGEP(element, buffer, index.first);
    llvm::Constant* padding = zeros(lanes.width * *step);
    Value* mask = wide_mask(code, lanes, *step, count);
    Value* wide =
        mask ? code.CreateMaskedLoad(padding->getType(), first, align, mask, padding)
             : static_cast<Value*>(code.CreateAlignedLoad(padding->getType(), first, align));
    for (unsigned part = 0; part < count; ++part) {
      values.push_back(step == 1 ? wide
                                 : code.CreateShuffleVector(
                                       wide, llvm::createStrideMask(part, *step, lanes.width)));
    }
  } else {
    for (unsigned part = 0; part < count; ++part) {
      Value* address = addresses(code, element, buffer, index, lanes.width, part);
      if (step == 0) {
        values.push_back(code.CreateAlignedLoad(element, address, align));
      } else {
        llvm::Constant* padding = zeros(lanes.width);
        values.push_back(code.CreateMaskedGather(padding->getType(), address, align,
                                                 mask_of(code, lanes), padding));
      }
    }
  }
  if (dtype == DType::Bool) {
    for (Value*& value : values) value = code.CreateIsNotNull(value);
  }
  return values;
}

void store(Code& code, DType dtype, Value* buffer, const LaneIndex& index, ActiveLanes lanes,
           Operands values, bool streams) {
  llvm::Type* element = stored_type(code, dtype);
  const llvm::Align align(size_of(dtype));
  for (Value*& value : values) {
    if (dtype == DType::Bool) value = code.CreateZExt(value, with_lanes(element, lanes_of(value)));
    value = spread(code, value, lanes.width);
  }
  const std::optional<unsigned> step = short_step(index);
  if (step >= values.size()) {
    Value* first = code.CreateGEP(element, buffer, index.first);
    Value* wide = step == 1 ? values.front()
                            : code.CreateShuffleVector(values.front(), values.back(),
                                                       llvm::createInterleaveMask(lanes.width, 2));
    if (Value* mask = wide_mask(code, lanes, *step, values.size())) {
      code.CreateMaskedStore(wide, first, align, mask);
    } else if (streams) {
      stream(code, wide, first, align);
    } else {
      code.CreateAlignedStore(wide, first, align);
    }
    return;
  }
  for (unsigned part = 0; part < values.size(); ++part) {
    Value* address = addresses(code, element, buffer, index, lanes.width, part);
    if (lanes.width == 1) {
      code.CreateAlignedStore(values[part], address, align);
    } else {
      code.CreateMaskedScatter(values[part], spread(code, address, lanes.width), align,
                               mask_of(code, lanes));
    }
  }
}

}  // namespace conformance::compiler::cpu
