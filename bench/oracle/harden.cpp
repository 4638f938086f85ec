#include "bench/oracle/harden.h"

#include <cmath>
#include <limits>
#include <random>

namespace conformance {
namespace {

using Limits = std::numeric_limits<double>;

enum class Style { Simple, Decimal, Clustered, Wide, Special, Count };

double draw(Style style, double original, std::mt19937_64& random) {
  const auto between = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  constexpr double special[] = {0.0,  -0.0,  Limits::infinity(), -Limits::infinity(),
                                1e38, 1e-40, Limits::quiet_NaN()};
  switch (style) {
    case Style::Simple: return between(-1, 2);
    case Style::Decimal: return between(-10, 10) / 10.0;
    case Style::Clustered: return 1 + std::ldexp(between(-2, 2), -between(8, 24));
    case Style::Wide: return std::ldexp(original, between(-40, 40));
    default: return between(0, 3) == 0 ? special[random() % std::size(special)] : original;
  }
}

}  // namespace

void harden(Program& program, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  auto style = static_cast<Style>(random() % static_cast<int>(Style::Count));
  // Eager takes a step for each degree of a polynomial, and `eigvals` dies of a NaN.
  for (const Statement* statement : operators_in(program.functions.front().body)) {
    if (statement->op.find("polynomial") != std::string::npos || statement->op == "linalg.eigvals")
      style = Style::Simple;
  }
  for (Storage& storage : program.storages) {
    Elements& data = storage.data;
    for (std::int64_t index = 0; index < data.size(); ++index) {
      const std::complex<double> original = data.get(index).to_complex();
      if (is_inexact(data.dtype())) {
        const double real = draw(style, original.real(), random);
        data.set(index, std::complex(real, draw(style, original.imag(), random)));
      } else if (random() % 4 == 0) {
        // Another element's value is still a valid index.
        data.set(index, data.get(static_cast<std::int64_t>(random() % data.size())));
      }
    }
  }
}

void make_small(Program& program, std::uint64_t seed) {
  const int exponent = -4 - static_cast<int>(std::mt19937_64(seed)() % 27);
  for (Storage& storage : program.storages) {
    Elements& data = storage.data;
    for (std::int64_t index = 0; is_inexact(data.dtype()) && index < data.size(); ++index) {
      data.set(index, data.get(index).to_complex() * std::ldexp(1.0, exponent));
    }
  }
}

}  // namespace conformance
