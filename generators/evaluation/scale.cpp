#include "generators/evaluation/scale.h"

#include <algorithm>
#include <set>

namespace conformance {
namespace {

constexpr std::int64_t max_large_elements = std::int64_t{1} << 22;
/// Of all the values of a call, each of which the judge keeps several times.
constexpr std::int64_t max_total_elements = std::int64_t{1} << 23;

bool has_large_operand(const Statement& statement, const EagerScope& scope) {
  return std::ranges::any_of(operands(statement), [&](const std::string& name) {
    return scope.at(name).count() > max_small_elements;
  });
}

/// Whether its results are at most a few times as large as its operands, broadcast together.
bool grows_little(const Operator& op) {
  // clang-format off
  static const std::set<std::string_view> others = {
      "cat", "stack", "flip", "roll", "tril", "triu", "slice_scatter", "select_scatter", "mm",
      "bmm", "matmul", "mv", "dot", "vdot", "addmm", "addmv", "baddbmm", "linear", "layer_norm",
      "rms_norm", "group_norm", "conv1d", "conv2d", "avg_pool1d", "avg_pool2d", "max_pool2d",
      "cosine_similarity", "mse_loss", "l1_loss", "cross_entropy_loss", "index_select"};
  // clang-format on
  return op.group <= Group::View || op.group == Group::Reduction || op.group == Group::Fourier ||
         op.group == Group::Foreach || others.contains(op.name);
}

/// The elements of the operands broadcast together, which no product of matrices exceeds either.
double joint_elements(const Statement& statement, const EagerScope& scope) {
  Shape longest;
  for (const std::string& name : operands(statement)) {
    const Shape& sizes = scope.at(name).sizes();
    longest.resize(std::max(longest.size(), sizes.size()));
    for (std::size_t back = 0; back < sizes.size(); ++back) {
      longest[back] = std::max(longest[back], sizes.rbegin()[back]);
    }
  }
  double count = 1;
  for (const std::int64_t size : longest) count *= static_cast<double>(size);
  return count;
}

}  // namespace

std::int64_t most_elements(const Statement& statement, const EagerScope& scope) {
  return has_large_operand(statement, scope) ? max_large_elements : max_small_elements;
}

bool is_affordable(const Statement& statement, const Operator& op, const EagerScope& scope) {
  if (!has_large_operand(statement, scope)) return true;
  std::int64_t total = 0;
  for (const auto& [name, value] : scope) total += value.count();
  return grows_little(op) && total <= max_total_elements &&
         joint_elements(statement, scope) <= max_large_elements;
}

}  // namespace conformance
