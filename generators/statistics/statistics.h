#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "generators/statistics/features.h"
#include "program/json/node.h"
#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// What a set of programs holds: the share with each feature, and operator by dtype coverage.
class Statistics {
 public:
  void add(const Program& program, const Trace& trace);

  /// Between 0 and 1.
  double share(Feature feature) const;
  /// How many statements use the catalogue's operator `name`.
  std::int64_t uses(std::string_view name) const;

  std::string text() const;
  Json json() const;

 private:
  using DTypeCounts = std::array<std::int64_t, all_dtypes.size()>;

  std::int64_t programs_ = 0;
  std::int64_t statements_ = 0;
  std::array<std::int64_t, enum_names(Feature{}).size()> features_{};
  /// By operator, then by the dtype of its first tensor operand, or else of its result.
  std::map<std::string_view, DTypeCounts> coverage_;
};

}  // namespace conformance
