#pragma once

#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "backends/compiler/frontend/call.h"

namespace conformance::compiler::frontend {

/// `Lowering::saves` for an operator whose result never requires a gradient.
inline constexpr std::string_view no_gradient = "-";

/// `Lowering::saves` for an operator that eager composes of others, and that saves what they do.
inline constexpr std::string_view composite = "=";

/// Which overlaps eager allows in a tensor that is written to.
enum class Overlaps {
  /// An operand's, if either has a conj or neg bit: the kernel then works on a copy.
  BehindBits,
  /// None: the kernel reads the bits itself.
  None,
  /// Even the tensor's with itself.
  Any,
};

/// How one operator becomes primitives. Its in-place and `out=` forms follow from that.
struct Lowering {
  std::string_view name;
  /// As in the ATen schema. Those after `*` are keywords only.
  std::string_view parameters;
  std::variant<Tensor (*)(Call&), Tensors (*)(Call&)> function;
  /// What eager saves for its backward, so that writing to it in between raises: parameters or
  /// `result`. `a:b:c` is saved only if `b` or `c` requires a gradient.
  std::string_view saves;
  Overlaps overlaps = Overlaps::BehindBits;
};

/// Takes a catalogue name or an ATen one; null if the operator has no lowering.
const Lowering* find_lowering(std::string_view name);

Tensors apply(const Lowering& lowering, Call& call);

/// One table for each file of this folder.
std::span<const Lowering> arithmetic_lowerings();
std::span<const Lowering> elementary_lowerings();
std::span<const Lowering> comparison_lowerings();
std::span<const Lowering> creation_lowerings();
std::span<const Lowering> view_lowerings();
std::span<const Lowering> movement_lowerings();
std::span<const Lowering> indexing_lowerings();
std::span<const Lowering> advanced_indexing_lowerings();
std::span<const Lowering> reduction_lowerings();
std::span<const Lowering> product_lowerings();
std::span<const Lowering> einsum_lowerings();
std::span<const Lowering> fourier_lowerings();
std::span<const Lowering> neural_lowerings();
std::span<const Lowering> activation_lowerings();
std::span<const Lowering> bitwise_lowerings();
std::span<const Lowering> special_lowerings();
std::span<const Lowering> loss_lowerings();
std::span<const Lowering> normalization_lowerings();
std::span<const Lowering> convolution_lowerings();
std::span<const Lowering> pooling_lowerings();
std::span<const Lowering> ranking_lowerings();
std::span<const Lowering> statistic_lowerings();
std::span<const Lowering> composite_view_lowerings();
std::span<const Lowering> composite_shape_lowerings();
std::span<const Lowering> composite_product_lowerings();
std::span<const Lowering> composite_indexing_lowerings();
std::span<const Lowering> foreach_lowerings();
std::span<const Lowering> fitted_lowerings();
std::span<const Lowering> linear_algebra_lowerings();
std::span<const Lowering> selection_lowerings();

}  // namespace conformance::compiler::frontend
