#include "reports/reproducer.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/python/literals.h"
#include "reports/script/script.h"
#include "reports/script/torch_script.h"
#include "reports/script/users_script.h"

namespace conformance {
namespace {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) ||
           std::string_view("_-.,:=/").find(letter) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

std::string check_script(const Finding& finding) {
  Lines arguments = {R"("--backend")", python_string(finding.backend), R"("--known")", R"("none")"};
  for (const auto& [name, value] : finding.options) {
    append(arguments, {R"("--option")", python_string(name + "=" + value)});
  }
  return fmt::format(R"({}
import os
import pathlib
import subprocess
import sys

conformance = os.environ.get("CONFORMANCE", "conformance")
case = pathlib.Path(__file__).with_name("case.json")
options = [{}]
try:
    sys.exit(subprocess.call([conformance, "check", case, *options]))
except FileNotFoundError:
    print(f"{{conformance}} was not found: put it on PATH, or its path in CONFORMANCE", file=sys.stderr)
    sys.exit(3)
)",
                     script::docstring(finding), fmt::join(arguments, ", "));
}

}  // namespace

bool is_torch_compile(std::string_view backend) {
  return backend == "inductor" || backend == "aot_eager" || backend.starts_with("dynamo:");
}

std::string check_command(const Finding& finding) {
  std::string command = "conformance check case.json --backend " + shell_word(finding.backend);
  for (const auto& [name, value] : finding.options) {
    command += " --option " + shell_word(name + "=" + value);
  }
  return command;
}

std::string reproducer(const Finding& finding) {
  if (finding.own_reproducer) return *finding.own_reproducer;
  if (finding.script) return script::users_script(finding);
  return is_torch_compile(finding.backend) ? script::torch_script(finding) : check_script(finding);
}

}  // namespace conformance
