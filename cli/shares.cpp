#include "cli/shares.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "reports/markup.h"
#include "reports/wording.h"

namespace conformance {
namespace {

constexpr std::size_t max_rows = 10;
/// A few elements on the edge of a rounding are no reason to qualify a pass.
constexpr double nearly_all = 0.99;

/// Rounded down, so that 100% is all of it.
std::string percentage(double share) { return fmt::format("{}%", std::floor(share * 100)); }

std::string title_of(const JudgedShare& result) {
  const std::string name = printable(result.name);
  if (result.role == Role::Gradient) return "the gradient of " + name;
  if (result.role != Role::Output) return "what is left in " + name;
  // A script's outputs have no names but such as "the output['logits']".
  return name.starts_with("the output") ? name : "output " + name;
}

}  // namespace

std::string caveat_of(const std::vector<JudgedShare>& judged) {
  const auto least = std::ranges::min_element(judged, {}, &JudgedShare::share);
  if (least == judged.end() || least->share >= nearly_all) return "";
  return fmt::format("only {} of {} was judged in step {}", percentage(least->share),
                     title_of(*least), least->step);
}

std::string share_table(const std::vector<JudgedShare>& judged) {
  std::vector<JudgedShare> rows = judged;
  std::ranges::stable_sort(rows, {}, &JudgedShare::share);
  std::set<std::string> titles;
  std::string table;
  double least_left_out = 1;
  for (const JudgedShare& row : rows) {
    if (!titles.insert(title_of(row)).second) continue;
    if (titles.size() > max_rows) {
      least_left_out = std::min(least_left_out, row.share);
    } else {
      table += fmt::format("  judged {:>4} of {}\n", percentage(row.share), title_of(row));
    }
  }
  if (titles.size() <= max_rows) return table;
  return table + fmt::format("  judged {:>4}{} of {}; --json lists them\n",
                             percentage(least_left_out), least_left_out < 1 ? " or more" : "",
                             counted(std::ssize(titles) - std::int64_t{max_rows}, "more result"));
}

}  // namespace conformance
