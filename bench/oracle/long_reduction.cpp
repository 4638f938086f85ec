#include "bench/oracle/long_reduction.h"

#include <cmath>
#include <random>

#include "oracles/reference.h"

namespace conformance {
namespace {

using Random = std::mt19937_64;

enum class Style {
  Uniform,
  Normal,
  Constant,
  Offset,
  Periodic,
  HeavyTailed,
  Rising,
  Sparse,
  Count
};

DenseTensor draw_values(DType dtype, Shape sizes, bool near_one, Random& random) {
  const auto style = static_cast<Style>(random() % static_cast<int>(Style::Count));
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  const double constant = uniform(random);
  const std::int64_t period = 2 + random() % 7;
  const std::int64_t count = element_count(sizes);
  const auto draw = [&](std::int64_t index) -> double {
    switch (style) {
      case Style::Uniform: return uniform(random);
      case Style::Normal: return normal(random);
      case Style::Constant: return constant;
      case Style::Offset: return 30 + normal(random);
      case Style::Periodic: return std::sin(constant + static_cast<double>(index % period));
      case Style::HeavyTailed: return std::exp(3 * normal(random)) / 100;
      case Style::Rising: return static_cast<double>(index) / static_cast<double>(count) - constant;
      default: return random() % 16 == 0 ? normal(random) : 0;
    }
  };
  const double scale = near_one ? 0.1 / static_cast<double>(count) : random() % 3 == 0 ? 1e-3 : 0.1;
  DenseTensor values{std::move(sizes), Elements(dtype, count)};
  for (std::int64_t index = 0; index < count; ++index) {
    values.data.set(index, std::complex(near_one + scale * draw(index), scale * draw(index + 1)));
  }
  return values;
}

}  // namespace

Program long_reduction(std::uint64_t seed) {
  Random random(seed);
  const auto pick = [&](const auto& options) { return options[random() % std::size(options)]; };
  const auto length = static_cast<std::int64_t>(
      std::exp2(std::uniform_real_distribution(4.0, random() % 4 == 0 ? 16.0 : 12.0)(random)));
  const Argument x = variable("x");
  const Argument w = variable("w");
  const Argument last = literal(-1);
  const Argument axes = integer_list({-1});
  const struct {
    Statement statement;
    bool takes_complex = true;
  } kernels[] = {
      {{{"y"}, "sum", {x}}},
      {{{"y"}, "sum", {x, axes}}},
      {{{"y"}, "mean", {x, axes}}},
      {{{"y"}, "cumsum", {x, last}}},
      {{{"y"}, "prod", {x, last}}},
      {{{"y"}, "var", {x, axes}}},
      {{{"y"}, "std", {x, axes}}},
      {{{"y"}, "linalg.vector_norm", {x, literal(2), axes}}},
      {{{"y"}, "mm", {x, w}}},
      {{{"y"}, "softmax", {x, last}}, false},
      {{{"y"}, "log_softmax", {x, last}}, false},
      {{{"y"}, "logsumexp", {x, axes}}, false},
      {{{"y"}, "layer_norm", {x, integer_list({length})}}, false},
  };
  const auto [statement, takes_complex] = pick(kernels);
  using enum DType;
  const DType dtype = pick(std::array{Float32, Float32, Float64, BFloat16, Float16,
                                      takes_complex ? Complex64 : Float32});
  const std::int64_t rows = 1 + random() % 2;
  const bool differentiates = random() % 2 == 0;

  Program program{.functions = {{"fn", {"x", "w"}, {statement}, {"y"}}}};
  add_tensor(program, "x", draw_values(dtype, {rows, length}, statement.op == "prod", random))
      .requires_grad = differentiates;
  add_tensor(program, "w",
             draw_values(dtype, {statement.op == "mm" ? length : 1, 2}, false, random));
  program.steps = {{Call{"out", "fn", {x, w}}}};
  if (!differentiates) return program;
  const DenseTensor y = run_reference(program).at(0).observations.at(0).values;
  add_tensor(program, "grad", draw_values(y.dtype(), y.sizes, false, random));
  program.steps.push_back({Backward{"out", {"grad"}}});
  return program;
}

}  // namespace conformance
