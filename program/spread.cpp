#include "program/spread.h"

#include <cmath>

namespace conformance {

Elements Spread::elements(DType dtype, std::int64_t count) const {
  // Both steps are one-to-one, so that a maximum has no tie.
  const auto number = [&](std::int64_t place) {
    std::int64_t mixed = seed + place;
    for (int round = 0; round < 3; ++round) {
      mixed = mixed * 2654435761 % period;
      mixed ^= mixed >> 12;
    }
    const double above_low = (high - low) * static_cast<double>(mixed) / period;
    return static_cast<double>(static_cast<float>(low + above_low));
  };
  Elements data(dtype, count);
  for (std::int64_t index = 0; index < count; ++index) {
    if (is_complex(dtype)) {
      data.set(index, std::complex(number(2 * index), number((2 * index) + 1)));
    } else {
      data.set(index, is_floating(dtype)
                          ? Scalar(number(index))
                          : Scalar(std::int64_t{std::lround(std::floor(number(index)))}));
    }
  }
  return data;
}

}  // namespace conformance
