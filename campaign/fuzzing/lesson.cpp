#include "campaign/fuzzing/lesson.h"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "program/catalogue.h"

namespace conformance {
namespace {

constexpr std::size_t max_shown_names = 12;

const char* kind_of(const std::string& demand) {
  if (parse_enum<Facility>(demand)) return "features";
  if (parse_enum<DType>(demand)) return "dtypes";
  return find_operator(demand) ? "operators" : "forms";
}

std::map<std::string, Demands> by_kind(const Demands& demands) {
  std::map<std::string, Demands> kinds = {
      {"features", {}}, {"dtypes", {}}, {"operators", {}}, {"forms", {}}};
  for (const std::string& demand : demands) kinds[kind_of(demand)].insert(demand);
  return kinds;
}

std::string line_of(const std::string& label, const Demands& names) {
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > max_shown_names) {
    shown.resize(max_shown_names);
    shown.push_back(fmt::format("and {} more", names.size() - max_shown_names));
  }
  return names.empty() ? "" : fmt::format("    {}: {}\n", label, fmt::join(shown, ", "));
}

}  // namespace

std::string Lesson::text(const std::string& backend) const {
  std::string text = fmt::format("  {} declined many cases, and then {} of {} probes{}\n", backend,
                                 declined_probes, probes, is_complete ? "" : ", with more to come");
  for (const auto& [kind, names] : by_kind(avoided)) {
    text += kind == "operators" && operators.size() < names.size()
                ? line_of("operators kept", operators)
                : line_of(kind + " left out", names);
  }
  return text;
}

Json Lesson::json() const {
  return {{"probes", probes},
          {"declined_probes", declined_probes},
          {"complete", is_complete},
          {"operators", operators},
          {"left_out", by_kind(avoided)}};
}

}  // namespace conformance
