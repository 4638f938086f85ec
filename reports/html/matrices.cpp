#include <set>

#include <fmt/format.h>

#include "reports/html/parts.h"
#include "reports/markup.h"
#include "reports/wording.h"

namespace conformance::html {

std::string matrices(const PassCounts& passes, const std::vector<Finding>& findings) {
  std::map<Cell, const Finding*> faulty;
  std::map<std::string, std::set<std::string>> operators;
  for (const auto& [cell, count] : passes) operators[cell.backend].insert(cell.op);
  for (const Finding& finding : findings) {
    for (const Use& use : finding.uses) {
      if (!use.dtype || finding.status == Status::Fixed) continue;
      faulty.try_emplace({finding.backend, use.op, *use.dtype}, &finding);
      operators[finding.backend].insert(use.op);
    }
  }
  if (operators.empty()) return "";

  std::string text =
      "<p>Uses in cases that passed. A marked cell is part of a finding, and links to it.</p>\n";
  for (const auto& [backend, names] : operators) {
    text += fmt::format(
        R"(<details><summary>{}: {}</summary><div class="wide"><table class="matrix"><thead><tr><th>)",
        markup(backend), counted(names.size(), "operator"));
    for (const DType dtype : all_dtypes) text += fmt::format("<th>{}", dtype);
    text += "</thead>\n";
    for (const std::string& op : names) {
      text += "<tr><th>" + markup(op);
      for (const DType dtype : all_dtypes) {
        const Cell cell{backend, op, dtype};
        const std::int64_t count = passes.contains(cell) ? passes.at(cell) : 0;
        if (faulty.contains(cell)) {
          text += fmt::format(R"(<td class="wrong"><a href="#f{}">{} ✗</a>)",
                              markup(faulty.at(cell)->id), count);
        } else {
          text += count > 0 ? fmt::format(R"(<td class="passed">{})", count) : "<td>";
        }
      }
      text += '\n';
    }
    text += "</table></div></details>\n";
  }
  return text;
}

}  // namespace conformance::html
