#include "backends/compiler/lowerings/reduction.h"

#include <cmath>

#include <fmt/format.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/pointwise.h"
#include "backends/compiler/lowerings/shapes.h"

namespace conformance::compiler::frontend {
namespace {

/// Sums and products of integers are Int64, unless `dtype` or `out` says otherwise.
DType accumulated_dtype(const Call& call) {
  const DType dtype = call.tensor("self").dtype();
  return call.get("dtype", call.out()          ? call.out().dtype()
                           : is_inexact(dtype) ? dtype
                                               : DType::Int64);
}

Value operand_as(const Call& call, DType dtype) {
  return widened(convert(call.tensor("self").value(), dtype));
}

template <Combiner Fold>
Tensor lower_fold(Call& call) {
  const Reduction reduction(call);
  const DType dtype = accumulated_dtype(call);
  return reduction.result(reduce(Fold, operand_as(call, dtype), reduction.axes), dtype);
}

Tensor lower_nansum(Call& call) {
  const Reduction reduction(call);
  const DType dtype = accumulated_dtype(call);
  lower_only_if(!is_complex(dtype) && category_of(dtype) >= category_of(reduction.self.dtype()),
                "its dtypes are unusual");
  const Value x = operand_as(call, dtype);
  const Value terms = select(is_nan(x), 0, x);
  const Value kept = convert(~is_nan(x), x.dtype());
  return reduction.result(
      sum_over(is_inexact(dtype) ? with_derivative(terms, x, kept) : x, reduction.axes), dtype);
}

Tensor lower_count_nonzero(Call& call) {
  const Reduction reduction(call);
  const Value counted = convert(convert(reduction.self.value(), DType::Bool), DType::Int64);
  return reduction.result(sum_over(counted, reduction.axes), DType::Int64);
}

template <Combiner Fold>
Tensor lower_scan(Call& call) {
  const Tensor self = call.tensor("self");
  const int axis = wrap_axis(call.integer("dim"), self.rank());
  const DType dtype = accumulated_dtype(call);
  // Eager's backward works in the operand's dtype, which may be the more precise.
  const DType wide = is_inexact(dtype) && real_dtype(self.dtype()) == DType::Float64
                         ? promote_types(dtype, DType::Float64)
                         : arithmetic_dtype(dtype);
  const Value terms =
      surrogate(convert(operand_as(call, dtype), wide), convert(self.value(), wide));
  const Value scanned = scan(Fold, at_least_1d(terms), axis);
  return call.scope().make(reshape(convert(scanned, dtype), self.sizes()));
}

Tensor lower_mean(Call& call) {
  const Reduction reduction(call);
  const DType dtype = accumulated_dtype(call);
  require(is_inexact(dtype), "it needs a floating or complex dtype");
  // Eager makes an exception here: it does not round the operand to a 16-bit result dtype.
  return reduction.result(mean_over(operand_as(call, arithmetic_dtype(dtype)), reduction.axes),
                          dtype);
}

/// In double precision, where the squares of singles neither overflow nor vanish.
Value doubled(Value value) {
  return convert(value, is_complex(value.dtype()) ? DType::Complex128 : DType::Float64);
}

Value squared_modulus(Value z) {
  return is_complex(z.dtype()) ? (real(z) * real(z)) + (imag(z) * imag(z)) : z * z;
}

/// With a gradient of zero at zero, the subgradient that eager picks for a norm.
Value root_of(Value square) {
  const Value root = sqrt(square);
  const Value zero = equal(root, 0);
  return surrogate(root, select(zero, 0, square / detach(select(zero, 1, root * 2))));
}

template <bool Root>
Tensor lower_variance(Call& call) {
  const Reduction reduction(call);
  require(is_inexact(reduction.self.dtype()), "it takes a floating or complex tensor");
  const double correction = call.scalar("correction", call.flag("unbiased", true)).to_double();
  const Value x = doubled(reduction.self.value());
  // The deviations add up to zero, so no gradient goes through the mean.
  const Value sum = sum_over(
      squared_modulus(x - reduction.spread(detach(mean_over(x, reduction.axes)))), reduction.axes);
  const Value freedom =
      convert(call.builder().size_of(sum.sizes(), reduction.count()), sum.dtype()) - correction;
  Value variance = sum / maximum(freedom, like(freedom, 0));
  // PyTorch's gradient divides by the degrees of freedom even when they are negative.
  if (correction > 1) variance = surrogate(variance, sum / freedom);
  return reduction.result(Root ? root_of(variance) : variance, real_dtype(reduction.self.dtype()));
}

template <bool Root>
Tensors lower_variance_and_mean(Call& call) {
  const Reduction reduction(call);
  const Tensor variance = lower_variance<Root>(call);
  if (Root) call.also_saved.push_back(variance);
  return {variance, reduction.result(mean_over(doubled(reduction.self.value()), reduction.axes),
                                     reduction.self.dtype())};
}

Value norm_of(Value x, double order, const Reduction& reduction) {
  const Axes& axes = reduction.axes;
  if (order == 0) return sum_over(convert(~equal(x, 0), real_dtype(x.dtype())), axes);
  if (order == 1 || reduction.count() == 1) return sum_over(abs(x), axes);
  if (std::isinf(order)) {
    const Value norm = reduce(order > 0 ? Combiner::Max : Combiner::Min, abs(x), axes);
    // Unlike `amax`, a norm gives the gradient to a NaN alone.
    const Value wins =
        convert(equal(abs(x), reduction.spread(norm)) | is_nan(abs(x)), norm.dtype());
    return surrogate(
        norm, sum_over(abs(x) * detach(wins / reduction.spread(sum_over(wins, axes))), axes));
  }
  if (order == 2) return root_of(sum_over(squared_modulus(x), axes));
  const Value size = abs(x);
  const Value sum = sum_over(pow(size, like(size, order)), axes);
  const Value norm = pow(sum, like(sum, 1 / order));
  const Value slope = pow(size / reduction.spread(norm), like(size, order - 1));
  const Value flat = equal(size, 0) | equal(reduction.spread(norm), 0);
  return surrogate(norm, sum_over(size * detach(select(flat, 0, slope)), axes));
}

Tensor lower_vector_norm(Call& call) {
  const Reduction reduction(call);
  const DType given = reduction.self.dtype();
  const DType dtype = call.get("dtype", given);
  const Scalar order = call.scalar("ord", 2);
  require(is_inexact(given) && category_of(dtype) == category_of(given) &&
              promote_types(given, dtype) == dtype,
          "it cannot take the norm of {} in {}", given, dtype);
  require(order.category() != Category::Complex, "its order must be real");
  if (order.to_double() < 0 || std::isinf(order.to_double())) reduction.require_elements();
  call.stops_gradient = order.to_double() == 0;
  const double p = order.to_double();
  // Ties for an extreme are those of the operand's own precision.
  const Value x = reduction.self.value();
  Value norm = norm_of(std::isinf(p) ? widened(x) : doubled(x), p, reduction);
  // For these orders alone, a norm of zero stops even a gradient that is not finite.
  if (p > 1 && p != 2 && !std::isinf(p)) norm = select(equal(norm, 0), 0, norm);
  return reduction.result(norm, real_dtype(dtype));
}

Tensor lower_logsumexp(Call& call) {
  const Reduction reduction(call);
  const DType dtype = inexact(reduction.self.dtype());
  const Value x = operand_as(call, dtype);
  const Value largest = reduce(Combiner::Max, real(x), reduction.axes);
  const Value shift = convert(select(is_infinite(largest), 0, largest), x.dtype());
  const Value total = log(sum_over(exp(x - reduction.spread(shift)), reduction.axes)) + shift;
  const Value weights = detach(exp(x - reduction.spread(total)));
  return reduction.result(surrogate(total, sum_over(x * weights, reduction.axes)), dtype);
}

template <Combiner Extreme>
Tensor lower_extreme(Call& call) {
  const Reduction reduction(call);
  require(!is_complex(reduction.self.dtype()), "complex numbers have no order");
  reduction.require_elements();
  return reduction.result(reduce(Extreme, widened(reduction.self.value()), reduction.axes),
                          reduction.self.dtype());
}

template <Combiner Fold>
Tensor lower_quantifier(Call& call) {
  const Reduction reduction(call, true);
  const Value truths = convert(reduction.self.value(), DType::Bool);
  return reduction.result(reduce(Fold, truths, reduction.axes),
                          reduction.self.dtype() == DType::UInt8 ? DType::UInt8 : DType::Bool);
}

Tensor lower_trace(Call& call) {
  const Tensor self = call.tensor("self");
  require(self.rank() == 2, "it takes a matrix");
  const DType dtype = accumulated_dtype(call);
  const Value terms = widened(convert(diagonal_of(self, 0, 0, 1).value(), dtype));
  return call.scope().make(reshape(convert(sum_over(terms, {0}), dtype), {}));
}

constexpr Lowering table[] = {
    {"sum", "self dim keepdim * dtype", lower_fold<Combiner::Sum>},
    {"prod", "self dim keepdim * dtype", lower_fold<Combiner::Product>, "self result"},
    {"cumsum", "self dim * dtype", lower_scan<Combiner::Sum>},
    {"cumprod", "self dim * dtype", lower_scan<Combiner::Product>, "self result"},
    {"mean", "self dim keepdim * dtype", lower_mean},
    {"var", "self dim unbiased keepdim * correction", lower_variance<false>, "self"},
    {"std", "self dim unbiased keepdim * correction", lower_variance<true>, "self result"},
    {"var_mean", "self dim unbiased keepdim * correction", lower_variance_and_mean<false>, "self"},
    {"std_mean", "self dim unbiased keepdim * correction", lower_variance_and_mean<true>, "self"},
    {"nansum", "self dim keepdim * dtype", lower_nansum, "self"},
    {"count_nonzero", "self dim", lower_count_nonzero},
    {"linalg.vector_norm", "self ord dim keepdim * dtype", lower_vector_norm, "self result"},
    {"logsumexp", "self dim keepdim", lower_logsumexp, "self result"},
    {"amax", "self dim keepdim", lower_extreme<Combiner::Max>, "self result"},
    {"amin", "self dim keepdim", lower_extreme<Combiner::Min>, "self result"},
    {"any", "self dim keepdim", lower_quantifier<Combiner::Max>},
    {"all", "self dim keepdim", lower_quantifier<Combiner::Min>},
    {"trace", "self", lower_trace},
};

}  // namespace

std::span<const Lowering> reduction_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
