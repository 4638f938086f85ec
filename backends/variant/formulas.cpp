#include "backends/variant/formulas.h"

#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include <ATen/ExpandUtils.h>
#include <ATen/TensorOperators.h>
#include <ATen/WrapDimUtils.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/complex.h>
#include <ATen/ops/imag.h>
#include <ATen/ops/polar.h>
#include <ATen/ops/real.h>

#include "backends/variant/fold.h"

namespace conformance::variant {
namespace {

using at::Tensor;
using Result = std::optional<Tensor>;

/// A product or a transform by its definition holds all its terms at once. Eager does a larger one.
constexpr std::int64_t max_terms = std::int64_t{1} << 24;

/// The operand with the axes of `dim` joined into the last one.
Tensor reduced_last(const Call& call) {
  const c10::IValue dim = call["dim"];
  const Tensor self =
      call["dtype"].isNone() ? call.self() : call.self().to(call["dtype"].toScalarType());
  std::vector<std::int64_t> axes;
  if (!dim.isNone()) axes = dim.isInt() ? std::vector{dim.toInt()} : dim.toIntVector();
  if (axes.empty() || self.dim() == 0) return self.reshape({self.numel()});
  std::vector<std::int64_t> last(axes.size());
  std::iota(last.begin(), last.end(), self.dim() - std::ssize(axes));
  return self.movedim(axes, last).flatten(last.front());
}

Result matrix_product(const Tensor& left, const Tensor& right) {
  if (left.numel() * right.size(-1) > max_terms) return std::nullopt;
  return fold(left.unsqueeze(-2) * right.mT().unsqueeze(-3));
}

/// Hillis and Steele's scan, in log n passes.
Result doubling_scan(const Call& call, bool multiply) {
  if (call.self().dim() == 0 || !call["dtype"].isNone()) return std::nullopt;
  const std::int64_t axis = call["dim"].toInt();
  Tensor values = call.self().clone();
  for (std::int64_t step = 1, size = values.size(axis); step < size; step *= 2) {
    const Tensor earlier = values.narrow(axis, 0, size - step).clone();
    const Tensor later = values.narrow(axis, step, size - step);
    multiply ? later.mul_(earlier) : later.add_(earlier);
  }
  return values;
}

Tensor sum_along(const Tensor& values, std::int64_t axis) {
  return values.dim() == 0 ? values : fold(values.movedim(axis, -1)).unsqueeze(axis);
}

Tensor centred(const Call& call) {
  return call.self() - call.self().amax(call["dim"].toInt(), /*keepdim=*/true);
}

Tensor squared_modulus(const Tensor& values) { return at::real(values * values.conj()); }

Tensor variance(const Call& call) {
  const Tensor terms = reduced_last(call);
  const double count = static_cast<double>(terms.size(-1));
  const double correction =
      call["correction"].isNone() ? 1 : call["correction"].toScalar().toDouble();
  return fold(squared_modulus(terms - (fold(terms) / count).unsqueeze(-1))) /
         std::max(count - correction, 0.0);
}

Tensor times(const Tensor& left, const Tensor& right) {
  if (!left.is_complex()) return left * right;
  const Tensor a = at::real(left), b = at::imag(left), c = at::real(right), d = at::imag(right);
  return at::complex(fused_multiply_add(a, c, -(b * d)), fused_multiply_add(a, d, b * c));
}

Tensor quotient(const Tensor& left, const Tensor& right) {
  if (!right.is_complex()) return left * right.reciprocal();
  // Scaling keeps the squared modulus in range.
  const Tensor scale = at::real(right).abs().maximum(at::imag(right).abs());
  const Tensor c = at::real(right) / scale, d = at::imag(right) / scale;
  const Tensor norm = c * c + d * d;
  const Tensor product = times(left, at::complex(c / norm, -d / norm));
  return at::complex(at::real(product) / scale, at::imag(product) / scale);
}

Tensor logistic(const Tensor& x) { return (1 + (-x).exp()).reciprocal(); }

Result power(const Call& call) {
  if (!call.arguments[0].isTensor() || call["exponent"].isTensor()) return std::nullopt;
  const at::Scalar exponent = call["exponent"].toScalar();
  for (int count = 2; count <= 16; ++count) {
    if (exponent.isBoolean() || !exponent.equal(count)) continue;
    Tensor product = call.self();
    for (int step = 1; step < count; ++step) product = product * call.self();
    return product;
  }
  return std::nullopt;
}

/// The transform by its definition, one axis at a time.
Result fourier_transform(const Call& call) {
  Tensor values = call.self();
  double count = 1;
  for (const std::int64_t axis : call["dim"].toIntVector()) {
    const std::int64_t size = values.size(axis);
    if (values.numel() * size > max_terms) return std::nullopt;
    const Tensor index = at::arange(size, at::kDouble);
    const double turn = (call["forward"].toBool() ? -2 : 2) * std::numbers::pi / size;
    const Tensor angles = index.outer(index).remainder(size) * turn;
    const Tensor roots = at::polar(angles.new_ones({}), angles).to(values.scalar_type());
    values = fold(values.movedim(axis, -1).unsqueeze(-2) * roots).movedim(-1, axis);
    count *= static_cast<double>(size);
  }
  // 0 leaves the result alone, 1 divides by the root of the size and 2 by the size.
  return values * std::pow(count, -0.5 * static_cast<double>(call["normalization"].toInt()));
}

Result if_real(const Call& call, const auto& compute) {
  return call.self().is_complex() ? Result() : compute(call.self());
}

const std::map<std::string_view, Formula> formulas = {
    {"add",
     [](const Call& c) -> Result { return c.operand("other") * c["alpha"].toScalar() + c.self(); }},
    {"sub",
     [](const Call& c) -> Result {
       return c.self() + -(c.operand("other") * c["alpha"].toScalar());
     }},
    {"mul", [](const Call& c) -> Result { return times(c.self(), c.operand("other")); }},
    {"div",
     [](const Call& c) -> Result {
       return c["rounding_mode"].isNone() ? quotient(c.self(), c.operand("other")) : Result();
     }},
    {"reciprocal",
     [](const Call& c) -> Result { return quotient(c.self().new_ones({}), c.self()); }},
    {"addcmul",
     [](const Call& c) -> Result {
       return c.self() + c.tensor("tensor1") * c.tensor("tensor2") * c["value"].toScalar();
     }},
    {"addcdiv",
     [](const Call& c) -> Result {
       return c.self() + quotient(c.tensor("tensor1"), c.tensor("tensor2")) * c["value"].toScalar();
     }},
    {"pow", power},
    {"rsqrt",
     [](const Call& c) -> Result { return quotient(c.self().new_ones({}), c.self().sqrt()); }},
    {"exp",
     [](const Call& c) -> Result {
       return c.self().is_complex() ? at::polar(at::real(c.self()).exp(), at::imag(c.self()))
                                    : Result();
     }},
    {"exp2", [](const Call& c) -> Result { return (c.self() * std::numbers::ln2).exp(); }},
    {"log2", [](const Call& c) -> Result { return c.self().log() * std::numbers::log2e; }},
    {"log10", [](const Call& c) -> Result { return c.self().log() * std::numbers::log10e; }},
    {"tan",
     [](const Call& c) { return if_real(c, [](const Tensor& x) { return x.sin() / x.cos(); }); }},
    {"tanh",
     [](const Call& c) {
       return if_real(c, [](const Tensor& x) {
         const Tensor below = (-2 * x.abs()).expm1();
         return (-below / (2 + below)).copysign(x);
       });
     }},
    {"sigmoid", [](const Call& c) -> Result { return logistic(c.self()); }},
    {"silu", [](const Call& c) -> Result { return c.self() * logistic(c.self()); }},
    {"gelu",
     [](const Call& c) -> Result {
       if (c["approximate"].toStringView() != "none") return std::nullopt;
       return 0.5 * c.self() * (1 + (c.self() / std::numbers::sqrt2).erf());
     }},
    {"tanh_backward",
     [](const Call& c) -> Result {
       const Tensor y = c.tensor("output").conj();
       return c.self() - c.self() * y * y;
     }},
    {"sigmoid_backward",
     [](const Call& c) -> Result {
       const Tensor y = c.tensor("output").conj();
       return c.self() * (y - y * y);
     }},

    {"sum", [](const Call& c) -> Result { return fold(reduced_last(c)); }},
    {"prod", [](const Call& c) -> Result { return fold(reduced_last(c), /*multiply=*/true); }},
    {"mean",
     [](const Call& c) -> Result {
       const Tensor terms = reduced_last(c);
       return fold(terms) * (1.0 / static_cast<double>(terms.size(-1)));
     }},
    {"var", [](const Call& c) -> Result { return variance(c); }},
    {"std", [](const Call& c) -> Result { return variance(c).sqrt(); }},
    {"linalg_vector_norm",
     [](const Call& c) -> Result {
       return c["ord"].toScalar().equal(2) ? fold(squared_modulus(reduced_last(c))).sqrt()
                                           : Result();
     }},
    {"cumsum", [](const Call& c) { return doubling_scan(c, /*multiply=*/false); }},
    {"cumprod", [](const Call& c) { return doubling_scan(c, /*multiply=*/true); }},
    {"_softmax",
     [](const Call& c) -> Result {
       const Tensor weights = centred(c).exp();
       return weights * sum_along(weights, c["dim"].toInt()).reciprocal();
     }},
    {"_log_softmax",
     [](const Call& c) -> Result {
       return centred(c) - sum_along(centred(c).exp(), c["dim"].toInt()).log();
     }},
    {"_softmax_backward_data",
     [](const Call& c) -> Result {
       const Tensor weighted = c.self() * c.tensor("output");
       return weighted - c.tensor("output") * sum_along(weighted, c["dim"].toInt());
     }},

    {"dot", [](const Call& c) -> Result { return fold(c.self() * c.tensor("tensor")); }},
    {"vdot", [](const Call& c) -> Result { return fold(c.self().conj() * c.tensor("other")); }},
    {"mv", [](const Call& c) -> Result { return fold(c.self() * c.tensor("vec")); }},
    {"mm", [](const Call& c) -> Result { return matrix_product(c.self(), c.tensor("mat2")); }},
    {"bmm", [](const Call& c) -> Result { return matrix_product(c.self(), c.tensor("mat2")); }},
    {"_fft_c2c", fourier_transform},
};

}  // namespace

c10::IValue Call::operator[](std::string_view parameter) const {
  const std::optional<int> position = schema.argumentIndexWithName(parameter);
  return position ? arguments[*position] : c10::IValue();
}

Tensor Call::operand(std::string_view parameter) const {
  const c10::IValue value = (*this)[parameter];
  return value.isTensor() ? value.toTensor() : self().new_full({}, value.toScalar());
}

Formula find_formula(std::string_view kernel) {
  const auto found = formulas.find(kernel);
  return found == formulas.end() ? nullptr : found->second;
}

Tensor fused_multiply_add(const Tensor& a, const Tensor& b, const Tensor& c) {
  std::vector<Tensor> terms = at::expand_outplace({a, b, c});
  for (Tensor& term : terms) term = term.new_empty(term.sizes(), at::kDouble).copy_(term);
  const auto at = [&](int term) { return terms[term].data_ptr<double>(); };
  for (std::int64_t index = 0; index < terms[0].numel(); ++index) {
    at(2)[index] = std::fma(at(0)[index], at(1)[index], at(2)[index]);
  }
  return terms[2].to(c.scalar_type());
}

}  // namespace conformance::variant
