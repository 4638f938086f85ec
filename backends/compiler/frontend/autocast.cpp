#include "backends/compiler/frontend/autocast.h"

#include <algorithm>

namespace conformance::compiler::frontend {
namespace {

/// Of the operators that have a lowering. The fallback casts for the others.
constexpr std::string_view narrowed =
    "mm bmm matmul addmm linear conv1d scaled_dot_product_attention";
constexpr std::string_view widened =
    "prod trace polar view_as_complex fft.fft fft.ifft fft.rfft fft.irfft";
/// They go to the widest dtype among them.
constexpr std::string_view promoted = "cat stack";
constexpr std::string_view composite = "einsum pad";

}  // namespace

std::map<std::string, DType> autocast_operands(const Statement& statement,
                                               const Variables& variables, DType narrow) {
  const auto is_among = [&](std::string_view names) {
    return std::ranges::count(words(names), base_name(statement.op)) > 0;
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
  if ((is_among(composite) && !casts.empty()) || (is_among(promoted) && has(other))) {
    throw NotLowered("autocast treats it in a way of its own");
  }
  const bool is_single = is_among(widened) || (is_among(promoted) && has(DType::Float32));
  if (!is_single && !is_among(narrowed)) return {};
  for (auto& [name, dtype] : casts) dtype = is_single ? DType::Float32 : narrow;
  return casts;
}

}  // namespace conformance::compiler::frontend
