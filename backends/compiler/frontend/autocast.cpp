#include "backends/compiler/frontend/autocast.h"

#include <algorithm>

#include "backends/compiler/lowerings/lowering.h"

namespace conformance::compiler::frontend {
namespace {

// CPU autocast's lists, less the operators that have no lowering: the fallback casts for those.

/// Their operands go to the narrow dtype.
constexpr std::string_view narrowed =
    "mm bmm matmul addmm addbmm baddbmm linear linalg.vecdot prelu conv1d conv2d "
    "conv3d conv_transpose1d conv_transpose2d conv_transpose3d scaled_dot_product_attention";
/// Their operands go to float32.
constexpr std::string_view widened =
    "prod trace polar view_as_complex stft mse_loss l1_loss smooth_l1_loss huber_loss nll_loss "
    "soft_margin_loss cross_entropy_loss binary_cross_entropy_with_logits fft.fft fft.ifft "
    "fft.rfft fft.irfft fft.hfft fft.ihfft fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn "
    "fft.ifftn fft.rfftn fft.irfftn fft.hfft2 fft.hfftn linalg.inv linalg.solve linalg.cholesky "
    "kl_div max_pool3d";
/// Their operands go to the widest dtype among them.
constexpr std::string_view promoted = "cat stack index_copy";
/// Eager casts inside these composite operators, so they are left to it.
constexpr std::string_view own_ways = "einsum pad";

}  // namespace

std::map<std::string, DType> autocast_operands(const Statement& statement,
                                               const Variables& variables, DType narrow) {
  const Lowering* lowering = find_lowering(base_name(statement.op));
  if (lowering == nullptr) return {};
  const auto is_among = [&](std::string_view names) {
    return std::ranges::count(words(names), lowering->name) > 0;
  };
  std::map<std::string, DType> casts;
  if (mutates(statement)) return casts;
  for (const std::string& name : operands(statement)) {
    const Tensor operand = variables.at(name);
    if (!operand.is_number() && is_floating(operand.dtype()) && operand.dtype() != DType::Float64) {
      casts[name] = operand.dtype();
    }
  }
  const auto has = [&](DType dtype) {
    return std::ranges::any_of(casts, [&](const auto& cast) { return cast.second == dtype; });
  };
  const DType other = narrow == DType::Float16 ? DType::BFloat16 : DType::Float16;
  if ((is_among(own_ways) && !casts.empty()) || (is_among(promoted) && has(other))) {
    throw NotLowered("autocast treats it in a way of its own");
  }
  const bool is_single = is_among(widened) || (is_among(promoted) && has(DType::Float32));
  if (!is_single && !is_among(narrowed)) return {};
  for (auto& [name, dtype] : casts) dtype = is_single ? DType::Float32 : narrow;
  return casts;
}

}  // namespace conformance::compiler::frontend
