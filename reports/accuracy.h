#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/dtype.h"

namespace conformance {

/// One function's errors over the complex plane, on one back end.
struct ErrorMap {
  std::string backend;
  std::string function;
  DType dtype = DType::Complex64;
  /// The values of each part, ascending.
  std::vector<double> axis;
  /// In ulps, by imaginary part and then real part. Infinite for a wrong special value, and absent
  /// where nothing is defined.
  std::vector<std::optional<double>> errors;

  /// The largest error that is not infinite.
  double worst() const;
  int count_above(double ulps) const;
};

/// Function and dtype by back end: the worst error, and how many points exceed `allowed`.
std::string ulp_table(const std::vector<ErrorMap>& maps, double allowed);

/// One picture of the plane for each of the back end's maps.
std::string error_maps_svg(const std::vector<ErrorMap>& maps, const std::string& backend,
                           double allowed);

}  // namespace conformance
