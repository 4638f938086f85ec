#include "generators/statistics/statistics.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "program/uses.h"

namespace conformance {

void Statistics::add(const Program& program, const Trace& trace) {
  ++programs_;
  statements_ += operator_count(program);
  const EnumSet<Feature> features = features_of(program, trace);
  for (std::size_t index = 0; index < features_.size(); ++index) {
    features_[index] += features.contains(Feature(index)) ? 1 : 0;
  }
  for (const Use& use : uses_of(program, trace)) {
    const Operator* op = find_operator(use.op);
    if (op && use.dtype) ++coverage_[op->name][static_cast<std::size_t>(*use.dtype)];
  }
}

double Statistics::share(Feature feature) const {
  return features_[static_cast<std::size_t>(feature)] / std::max<double>(programs_, 1);
}

std::int64_t Statistics::uses(std::string_view name) const {
  const auto found = coverage_.find(name);
  return found == coverage_.end() ? 0 : std::reduce(found->second.begin(), found->second.end());
}

std::string Statistics::text() const {
  std::string text = fmt::format("{:32}", "operator");
  const auto out = std::back_inserter(text);
  for (const char* heading : {"bool", "u8", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64",
                              "c32", "c64", "c128"}) {
    fmt::format_to(out, "{:>6}", heading);
  }
  int accepted = 0;
  int covered = 0;
  for (const Operator& op : catalogue()) {
    const auto found = coverage_.find(op.name);
    const DTypeCounts counts = found == coverage_.end() ? DTypeCounts{} : found->second;
    std::string row = fmt::format("\n{:32}", op.name);
    for (const DType dtype : all_dtypes) {
      const std::int64_t count = counts[static_cast<std::size_t>(dtype)];
      const bool takes = op.dtypes.contains(dtype);
      accepted += takes ? 1 : 0;
      covered += takes && count > 0 ? 1 : 0;
      row += takes || count > 0 ? fmt::format("{:6}", count) : fmt::format("{:>6}", ".");
    }
    if (found != coverage_.end()) text += row;
  }
  fmt::format_to(out, "\n\n{} programs, with {:.1f} operators on average\n", programs_,
                 statements_ / std::max<double>(programs_, 1));
  fmt::format_to(out,
                 "{} of {} operators; {} of the {} pairs of an operator and a dtype it takes\n\n",
                 coverage_.size(), catalogue().size(), covered, accepted);
  for (std::size_t index = 0; index < features_.size(); ++index) {
    std::string label(name_of(Feature(index)));
    std::ranges::replace(label, '_', ' ');
    fmt::format_to(out, "{:6.1f}%  {}\n", 100 * share(Feature(index)), label);
  }
  return text;
}

Json Statistics::json() const {
  Json shares = Json::object();
  for (std::size_t index = 0; index < features_.size(); ++index) {
    shares[name_of(Feature(index))] = share(Feature(index));
  }
  Json coverage = Json::object();
  for (const auto& [name, counts] : coverage_) {
    for (const DType dtype : all_dtypes) {
      const std::int64_t count = counts[static_cast<std::size_t>(dtype)];
      if (count > 0) coverage[name][name_of(dtype)] = count;
    }
  }
  return {{"programs", programs_},
          {"statements", statements_},
          {"shares", shares},
          {"coverage", coverage}};
}

}  // namespace conformance
