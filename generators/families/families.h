#pragma once

#include "generators/body/draft.h"

namespace conformance {

/// The leading arguments of the draft's operator, chosen by its family.
Argument::List draw_arguments(Draft& draft);

/// One builder for each `Family`.
namespace families {

using Arguments = Argument::List;

// elementwise.cpp
Arguments binary(Draft& draft);
Arguments ternary(Draft& draft);
Arguments lerp(Draft& draft);
Arguments where(Draft& draft);
Arguments clamp(Draft& draft);
Arguments masked_fill(Draft& draft);
Arguments copy(Draft& draft);
Arguments foreach_lists(Draft& draft, int arity);

// creation.cpp
Arguments constant(Draft& draft);
Arguments range(Draft& draft);

// shapes.cpp
Arguments reshape(Draft& draft);
Arguments view(Draft& draft);
Arguments flatten(Draft& draft);
Arguments unflatten(Draft& draft);
Arguments expand(Draft& draft);
Arguments repeat(Draft& draft);
Arguments permute(Draft& draft);
Arguments strided(Draft& draft);
Arguments roll(Draft& draft);
Arguments pad(Draft& draft);
Arguments concatenate(Draft& draft);
Arguments stack(Draft& draft);

// parts.cpp
/// A part of a tensor: the arguments that name it, and its sizes.
struct Region {
  Arguments arguments;
  Shape sizes;
};
Region select(Draft& draft);
Region slice(Draft& draft);
Region diagonal(Draft& draft);
Arguments narrow(Draft& draft);
/// The arguments that replace a part with another tensor.
Arguments replace(Draft& draft, Region part);

// indexing.cpp
Arguments index(Draft& draft);
Arguments index_put(Draft& draft);
Arguments index_select(Draft& draft);
Arguments index_update(Draft& draft);
Arguments index_fill(Draft& draft);
Arguments gather(Draft& draft);
Arguments scatter(Draft& draft);
Arguments take(Draft& draft);
Arguments masked_select(Draft& draft);
Arguments masked_scatter(Draft& draft);
Arguments embedding(Draft& draft);

// layers.cpp
Arguments shaped(Draft& draft);
Arguments einsum(Draft& draft);
Arguments normalization(Draft& draft);
Arguments group_normalization(Draft& draft);
Arguments classification(Draft& draft);

}  // namespace families
}  // namespace conformance
