#include <algorithm>

#include <fmt/format.h>

#include "reports/html/parts.h"
#include "reports/markup.h"

namespace conformance::html {
namespace {

using Group = std::vector<const Finding*>;

std::string_view severity_heading(Severity severity) {
  switch (severity) {
    case Severity::Silent: return "Silently wrong results";
    case Severity::Death: return "Deaths of the process";
    case Severity::Hang: return "Hangs";
    case Severity::Crash: return "Exceptions";
    case Severity::Extreme: return "Wrong on extreme values";
    case Severity::LostError: return "Lost errors";
    case Severity::Strides: return "Wrong strides";
  }
  return {};
}

std::string culprit_heading(const Finding& finding) {
  if (!finding.culprit) return "No culprit found";
  const Part& part = *finding.culprit;
  return fmt::format("<code>{}</code>{}", markup(part.name),
                     part.source.empty() ? "" : " <small>" + markup(part.source) + "</small>");
}

/// Each group stands where its first finding does, but those with no culprit come last.
std::vector<Group> by_culprit(const Group& findings) {
  std::vector<Group> groups;
  for (const Finding* finding : findings) {
    auto group = std::ranges::find(groups, culprit_name(*finding),
                                   [](const Group& each) { return culprit_name(*each.front()); });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->push_back(finding);
  }
  std::ranges::stable_partition(
      groups, [](const Group& group) { return group.front()->culprit.has_value(); });
  return groups;
}

std::string cards(const Group& findings) {
  const std::vector<Group> groups = by_culprit(findings);
  std::string text;
  for (const Group& group : groups) {
    text += "<div class=\"group culprit\">\n";
    if (groups.front().front()->culprit) {
      text += fmt::format("<h4>{}</h4>\n", culprit_heading(*group.front()));
    }
    for (const Finding* finding : group) text += finding_card(*finding);
    text += "</div>\n";
  }
  return text;
}

std::string part(std::string_view id, std::string_view heading,
                 const std::map<Severity, Group>& findings) {
  if (findings.empty()) return "";
  std::string text = fmt::format("<div class=\"group\" id=\"{}\">\n<h2>{}</h2>\n", id, heading);
  for (const auto& [severity, group] : findings) {
    text += fmt::format("<div class=\"group severity\">\n<h3>{} <small>{}</small></h3>\n{}</div>\n",
                        severity_heading(severity), group.size(), cards(group));
  }
  return text + "</div>\n";
}

}  // namespace

bool is_settled(const Finding& finding) {
  return finding.known || finding.mark != Mark::Open || finding.status == Status::Fixed;
}

std::string culprit_name(const Finding& finding) {
  return finding.culprit ? finding.culprit->name : "";
}

std::string finding_list(const std::vector<Finding>& findings) {
  std::map<Severity, Group> open;
  std::map<Severity, Group> settled;
  for (const Finding& finding : findings) {
    (is_settled(finding) ? settled : open)[severity_of(finding)].push_back(&finding);
  }
  return part("open", "To look at", open) +
         part("settled", "Known, filed, ignored or fixed", settled);
}

}  // namespace conformance::html
