#include "reports/script/users_script.h"

#include <regex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/script/script.h"
#include "reports/script/settings.h"

namespace conformance::script {

std::string users_script(const Finding& finding, const std::string& probe) {
  const std::string& text = finding.script.value();
  const Settings settings(finding, finding.options, "backend_under_test");
  const bool is_inductor = settings.backend() == "inductor";
  const bool is_as_tested =
      is_inductor && settings.switches().empty() && text.find("backend") == text.npos;
  if (is_as_tested && probe.empty()) return text;

  // These must stay first in the file.
  static const std::regex future(R"(^from __future__ import [\w, ]+)", std::regex::multiline);
  Lines lines(std::sregex_token_iterator(text.begin(), text.end(), future), {});
  append(lines, settings.preamble({}));
  const std::string rest =
      (probe.empty() ? "" : probe + "\n") + std::regex_replace(text, future, "");
  if (is_as_tested) return text_of(lines) + "\n" + rest;
  Lines keywords = settings.keywords();
  append(keywords,
         is_inductor ? Lines{R"(backend="inductor")"} : Lines{"mode=None", "options=None"});
  return fmt::format(R"({}

def compile_as_tested(*arguments, compile=torch.compile, **keywords):
    return compile(*arguments, **dict(keywords, {}))


torch.compile = compile_as_tested

{})",
                     text_of(lines), fmt::join(keywords, ", "), rest);
}

}  // namespace conformance::script
