#include <cmath>

#include <fmt/format.h>

#include "reducers/edit.h"

namespace conformance {
namespace {

/// A site is a storage whose elements `simpler` would change.
void simplify_data(Program& program, Sites& sites,
                   Scalar (*simpler)(const Elements& data, std::int64_t index)) {
  for (Storage& storage : program.storages) {
    Elements data = storage.data;
    for (std::int64_t index = 0; index < data.size(); ++index) {
      data.set(index, simpler(storage.data, index));
    }
    if (data != storage.data && sites.take()) storage.data = std::move(data);
  }
}

double two_digits(double value) {
  return std::isfinite(value) ? std::strtod(fmt::format("{:.1e}", value).c_str(), nullptr) : value;
}

}  // namespace

void use_counting_data(Program& program, const Trace& /*trace*/, Sites& sites) {
  simplify_data(program, sites, [](const Elements&, std::int64_t index) {
    return Scalar(std::complex<double>(1 + index % 9, 2 + index % 7));
  });
}

void round_data(Program& program, const Trace& /*trace*/, Sites& sites) {
  simplify_data(program, sites, [](const Elements& data, std::int64_t index) -> Scalar {
    if (!is_inexact(data.dtype())) return data.get(index);
    const std::complex<double> value = data.get(index).to_complex();
    return std::complex(two_digits(value.real()), two_digits(value.imag()));
  });
}

}  // namespace conformance
