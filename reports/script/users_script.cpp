#include "reports/script/users_script.h"

#include <regex>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reports/script/script.h"
#include "reports/script/settings.h"

namespace conformance::script {
namespace {

constexpr std::string_view with_own_compile = R"(def load_compiler():
{}    return compile_function


def compile_as_tested(
    function=None, *, compile=torch.compile, export=load_compiler(), dynamic=None, **keywords
):
    """The function is exported and compiled when it is called."""
    frames = traceback.walk_stack(None)
    is_internal = any(at.f_globals.get("__name__", "").startswith("torch._") for at, _ in frames)
    if is_internal or keywords.get("disable"):
        return compile(function, dynamic=dynamic, **keywords)
    if function is None:
        return functools.partial(compile_as_tested, dynamic=dynamic)
    compiled = export(function, **dict({{"dynamic": bool(dynamic)}}, {}))
    if not isinstance(function, torch.nn.Module):
        return compiled
    module = compile(function, backend="eager")
    module.forward = compiled
    return module
)";

/// A probe has a hook of its own, which compares the results too.
constexpr std::string_view export_hook = R"(
def export_and_call(mod, args=(), kwargs=None, *, export=torch.export.export, **options):
    program = export(mod, args, kwargs, **options)
    dynamic = True if options.get("dynamic_shapes") else None
    torch.compile(program.module(), dynamic=dynamic)(*args, **kwargs or {})
    return program


torch.export.export = export_and_call

)";

/// The compiler's source stands in a function, as the script may use any of its names.
std::string own_compile(const Settings& settings) {
  Lines source;
  boost::split(source, text_of(settings.preamble({})), boost::is_any_of("\n"));
  return "import functools\nimport traceback\n\nimport torch\n\n\n" +
         fmt::format(with_own_compile, text_of(indented(source)),
                     fmt::join(settings.keywords(), ", "));
}

std::string torch_compile(const Settings& settings) {
  Lines keywords = settings.keywords();
  append(keywords, settings.backend() == "inductor" ? Lines{R"(backend="inductor")"}
                                                    : Lines{"mode=None", "options=None"});
  return fmt::format(R"({}

def compile_as_tested(*arguments, compile=torch.compile, **keywords):
    return compile(*arguments, **dict(keywords, {}))
)",
                     text_of(settings.preamble({})), fmt::join(keywords, ", "));
}

}  // namespace

std::string users_script(const Finding& finding, const std::string& probe) {
  const std::string& text = finding.script.value();
  const Settings settings(finding, finding.options, "backend_under_test");
  const bool is_as_tested = settings.backend() == "inductor" && settings.switches().empty() &&
                            text.find("backend") == text.npos;
  static const std::regex exports(R"(\bexport\()");
  std::string hooks = probe.empty() ? "" : probe + "\n";
  if (probe.empty() && std::regex_search(text, exports)) hooks = export_hook;
  if (is_as_tested && hooks.empty()) return text;

  // These must stay first in the file.
  static const std::regex future(R"(^from __future__ import [\w, ]+)", std::regex::multiline);
  const Lines futures(std::sregex_token_iterator(text.begin(), text.end(), future), {});
  const std::string first = futures.empty() ? "" : text_of(futures);
  const std::string rest = hooks + std::regex_replace(text, future, "");
  if (is_as_tested) return first + text_of(settings.preamble({})) + "\n" + rest;
  return fmt::format("{}{}\n\ntorch.compile = compile_as_tested\n\n{}", first,
                     has_own_compile(finding) ? own_compile(settings) : torch_compile(settings),
                     rest);
}

}  // namespace conformance::script
