#include "reports/reproducer.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/python/option_names.h"
#include "program/python/literals.h"
#include "program/python/source.h"
#include "reports/script/data.h"
#include "reports/script/ending.h"
#include "reports/script/script.h"
#include "reports/script/steps.h"

namespace conformance {
namespace {

using script::Script;

constexpr int hang_seconds = 60;
constexpr int memory_limit_gibibytes = 4;
constexpr int default_recompile_limit = 8;

std::string text_of(const Lines& lines) { return fmt::format("{}\n", fmt::join(lines, "\n")); }

std::string docstring(const Finding& finding) {
  const std::string quoted = python_string(finding.title);
  std::string text = R"("")" + quoted.substr(0, quoted.size() - 1);
  if (const auto torch = finding.environment.find("torch"); torch != finding.environment.end()) {
    const std::string version = python_string(torch->second);
    text += fmt::format("\n\nSeen with PyTorch {}.\n", version.substr(1, version.size() - 2));
  }
  return text + "\"\"\"\n";
}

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
                     docstring(finding), fmt::join(arguments, ", "));
}

/// The switches in force: the program's own, and over them the user's.
Switches settings(const Finding& finding) {
  const CompileOptions& options = finding.program.options;
  Switches switches = options.switches;
  if (options.dynamic) switches["dynamic"] = *options.dynamic ? "true" : "false";
  if (options.fullgraph) switches["fullgraph"] = "true";
  for (const auto& [name, value] : finding.options) switches[name] = value;
  return switches;
}

std::string switch_value(const std::string& text) {
  if (text == "true" || text == "false") return python_number(text == "true");
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end ? fmt::format("{}", number) : python_string(text);
}

/// A reproducer for torch.compile.
class TorchScript {
 public:
  explicit TorchScript(const Finding& finding)
      : finding_(finding),
        program_(finding.program),
        script_(program_),
        steps_(program_, script_),
        backend_(finding.backend.substr(finding.backend.starts_with("dynamo:") ? 7 : 0)) {}

  std::string print() {
    const std::size_t last = finding_.judgement.step.value_or(program_.steps.size() - 1);
    const script::Ending ending = make_ending(program_.steps.at(last));
    Lines body = script::create_tensors(program_);
    append(body, steps_.start());
    append(body, bind_methods());
    for (std::size_t index = 0; index < last; ++index) {
      append(body, steps_.perform(program_.steps[index]));
    }
    append(body, ending.last_step);

    std::string text = python_definitions(program_) + "\n\n";
    if (const Lines helpers = steps_.helpers(); !helpers.empty()) text += text_of(helpers) + "\n\n";
    text += fmt::format("def {}({}):\n", script_.name("run"), fmt::join(parameters(), ", "));
    text += text_of(indented(body)) + "\n\n" + text_of(ending.verdict);
    return docstring(finding_) + "\n" + text_of(preamble()) + "\n\n" + text;
  }

 private:
  /// A module is made anew by each run, so `run` takes the means to compile its methods. Plain
  /// functions it takes as they are.
  Lines parameters() const {
    if (needs_module(program_)) return {script_.name("wrap")};
    Lines names;
    for (const Function& function : program_.functions) names.push_back(function.name);
    return names;
  }

  Lines bind_methods() const {
    Lines lines;
    if (!needs_module(program_)) return lines;
    for (const Function& function : program_.functions) {
      lines.push_back(fmt::format("{0} = {1}({2}.{0})", function.name, script_.name("wrap"),
                                  script_.name("model")));
    }
    return lines;
  }

  script::Runs runs() const {
    Lines eager = parameters();
    Lines compiled;
    for (const std::string& function : eager) compiled.push_back(compile(function));
    if (needs_module(program_)) {
      eager = {"lambda method: method"};
      compiled = {"lambda method: " + compile("method")};
    }
    const std::string run = script_.name("run");
    return {fmt::format("{}({})", run, fmt::join(eager, ", ")),
            fmt::format("{}({})", run, fmt::join(compiled, ", "))};
  }

  bool is_imported_backend() const { return backend_.find(':') != std::string::npos; }

  std::string compile(const std::string& function) const {
    Lines arguments = {function};
    if (is_imported_backend()) {
      arguments.push_back("backend=" + script_.name("backend"));
    } else if (backend_ != "inductor") {
      arguments.push_back("backend=" + python_string(backend_));
    }
    for (const auto& [name, value] : settings(finding_)) {
      const python::Option* option = find_named(python::options, name);
      if (option && option->config.empty()) arguments.push_back(name + "=" + switch_value(value));
    }
    return fmt::format("torch.compile({})", fmt::join(arguments, ", "));
  }

  script::Ending make_ending(const Step& step) {
    const Judgement& judgement = finding_.judgement;
    const script::Runs calls = runs();
    if (judgement.discrepancy) {
      return compare_runs(program_, step, *judgement.discrepancy, calls, steps_, script_);
    }
    // A backward that is known to have failed had an output to differentiate.
    const auto* backward = step.as<Backward>();
    script::Ending ending{backward && judgement.step && !step.raises
                              ? Lines{steps_.gradients(*backward, /*careful=*/false)}
                              : steps_.perform(step),
                          {calls.eager + "  # Eager is fine."}};
    if (judgement.verdict == Verdict::Timeout) {
      append(ending.verdict,
             {compile("lambda x: x + x") + "(torch.ones(4))  # Start-up does not count.",
              fmt::format("{}.dump_traceback_later({}, exit=True)", script_.import("faulthandler"),
                          hang_seconds)});
    } else if (judgement.failure && judgement.failure->type == "memory limit") {
      ending.verdict.push_back(fmt::format("{0}.setrlimit({0}.RLIMIT_DATA, ({1} << 30, {1} << 30))",
                                           script_.import("resource"), memory_limit_gibibytes));
    }
    ending.verdict.push_back(calls.compiled);
    return ending;
  }

  std::ptrdiff_t calls() const {
    return std::ranges::count_if(program_.steps,
                                 [](const Step& step) { return step.as<Call>() != nullptr; });
  }

  /// No graph may come from an earlier run. One from an earlier call may be the bug.
  std::string fresh_graph_cache() {
    const std::string environment = script_.import("os") + ".environ";
    if (calls() == 1) return environment + R"(["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0")";
    return fmt::format(R"({}["TORCH_COMPILE_CACHE_KEY_TAG"] = {}.uuid4().hex)", environment,
                       script_.import("uuid"));
  }

  Lines configuration() const {
    Lines lines;
    if (backend_ == "inductor") lines.emplace_back("torch.set_num_threads(1)");
    if (calls() > default_recompile_limit) {
      lines.push_back(fmt::format("torch._dynamo.config.cache_size_limit = {}", calls()));
    }
    for (const auto& [name, value] : settings(finding_)) {
      const python::Option* option = find_named(python::options, name);
      if (name == "device") {
        lines.push_back(fmt::format("torch.set_default_device({})", python_string(value)));
        continue;
      }
      if (option ? option->config.empty() : !python::is_full_name(name)) continue;
      const std::string path = option ? fmt::format("{}.{}", option->config, name) : name;
      const std::size_t dot = path.rfind('.');
      append(lines,
             {fmt::format(R"(if hasattr({}, "{}"):)", path.substr(0, dot), path.substr(dot + 1)),
              fmt::format("    {} = {}", path, switch_value(value))});
    }
    return lines;
  }

  Lines preamble() {
    const bool has_cache = backend_ != "eager" && backend_ != "aot_eager";
    const std::string cache = has_cache ? fresh_graph_cache() : "";
    Lines lines = script_.imports();
    if (!lines.empty()) lines.emplace_back();
    if (has_cache) append(lines, {cache, ""});
    lines.emplace_back("import torch");
    const Lines configured = configuration();
    for (const std::string config :
         {"torch._dynamo.config", "torch._functorch.config", "torch._inductor.config"}) {
      if (text_of(configured).find(config) != std::string::npos)
        lines.push_back("import " + config);
    }
    if (is_imported_backend()) {
      const std::size_t colon = backend_.rfind(':');
      lines.push_back(fmt::format("from {} import {} as {}", backend_.substr(0, colon),
                                  backend_.substr(colon + 1), script_.name("backend")));
    }
    if (!configured.empty()) lines.emplace_back();
    append(lines, configured);
    return lines;
  }

  const Finding& finding_;
  const Program& program_;
  Script script_;
  script::StepPrinter steps_;
  /// A registered name, or `MODULE:FUNCTION`.
  std::string backend_;
};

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
  if (finding.script) return *finding.script;
  return is_torch_compile(finding.backend) ? TorchScript(finding).print() : check_script(finding);
}

}  // namespace conformance
