#include "generators/families/families.h"

#include "program/error.h"

namespace conformance {

Argument::List draw_arguments(Draft& draft) {
  using namespace families;
  switch (draft.op().family) {
    case Family::Nullary: return {};
    case Family::Unary: return {draft.operand()};
    case Family::Binary: return binary(draft);
    case Family::Ternary: return ternary(draft);
    case Family::Lerp: return lerp(draft);
    case Family::Where: return where(draft);
    case Family::Clamp: return clamp(draft);
    case Family::MaskedFill: return masked_fill(draft);
    case Family::Copy: return copy(draft);
    case Family::ForeachUnary: return foreach_lists(draft, 1);
    case Family::ForeachBinary: return foreach_lists(draft, 2);
    case Family::ForeachTernary: return foreach_lists(draft, 3);
    case Family::Sized: return {integer_list(draft.sizes())};
    case Family::Constant: return constant(draft);
    case Family::Range: return range(draft);
    case Family::Reshape: return reshape(draft);
    case Family::View: return view(draft);
    case Family::Flatten: return flatten(draft);
    case Family::Unflatten: return unflatten(draft);
    case Family::Expand: return expand(draft);
    case Family::Repeat: return repeat(draft);
    case Family::Permute: return permute(draft);
    case Family::Strided: return strided(draft);
    case Family::Roll: return roll(draft);
    case Family::Pad: return pad(draft);
    case Family::Concatenate: return concatenate(draft);
    case Family::Stack: return stack(draft);
    case Family::Select: return select(draft).arguments;
    case Family::SelectScatter: return replace(draft, select(draft));
    case Family::Slice: return slice(draft).arguments;
    case Family::SliceScatter: return replace(draft, slice(draft));
    case Family::Diagonal: return diagonal(draft).arguments;
    case Family::DiagonalScatter: return replace(draft, diagonal(draft));
    case Family::Narrow: return narrow(draft);
    case Family::Index: return index(draft);
    case Family::IndexPut: return index_put(draft);
    case Family::IndexSelect: return index_select(draft);
    case Family::IndexUpdate: return index_update(draft);
    case Family::IndexFill: return index_fill(draft);
    case Family::Gather: return gather(draft);
    case Family::Scatter: return scatter(draft);
    case Family::Take: return take(draft);
    case Family::MaskedSelect: return masked_select(draft);
    case Family::MaskedScatter: return masked_scatter(draft);
    case Family::Embedding: return embedding(draft);
    case Family::Shaped: return shaped(draft);
    case Family::Einsum: return einsum(draft);
    case Family::Normalization: return normalization(draft);
    case Family::GroupNormalization: return group_normalization(draft);
    case Family::Classification: return classification(draft);
    case Family::Sampled: return {};
  }
  throw InternalError("not a family");
}

}  // namespace conformance
