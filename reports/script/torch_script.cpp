#include "reports/script/torch_script.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/caller.h"
#include "program/python/scope.h"
#include "program/python/source.h"
#include "reports/reproducer.h"
#include "reports/script/baseline.h"
#include "reports/script/caller.h"
#include "reports/script/data.h"
#include "reports/script/ending.h"
#include "reports/script/indices.h"
#include "reports/script/script.h"
#include "reports/script/settings.h"
#include "reports/script/steps.h"
#include "reports/script/test_layout.h"

namespace conformance::script {
namespace {

constexpr int hang_seconds = 60;
constexpr int memory_limit_gibibytes = 4;
constexpr int default_recompile_limit = 8;

std::ptrdiff_t count_calls(const Program& program) {
  return std::ranges::count_if(program.steps,
                               [](const Step& step) { return step.as<Call>() != nullptr; });
}

/// The switches in force: the program's own, and over them the user's.
Switches switches_of(const Finding& finding) {
  const CompileOptions& options = finding.program.options;
  Switches switches = options.switches;
  if (options.dynamic) switches["dynamic"] = *options.dynamic ? "true" : "false";
  if (options.fullgraph) switches["fullgraph"] = "true";
  if (finding.judgement.draws) switches.emplace("torch._inductor.config.fallback_random", "true");
  if (const std::ptrdiff_t calls = count_calls(finding.program); calls > default_recompile_limit) {
    switches.emplace("torch._dynamo.config.cache_size_limit", std::to_string(calls));
  }
  for (const auto& [name, value] : finding.options) switches[name] = value;
  return switches;
}

class TorchScript {
 public:
  TorchScript(const Finding& finding, Form form)
      : finding_(finding),
        program_(has_own_compile(finding) ? without_callers_switches(finding.program)
                                          : finding.program),
        script_(program_, form),
        steps_(program_, script_),
        settings_(finding, switches_of(finding), script_.name("backend")) {}

  std::string print() {
    const std::size_t last = finding_.judgement.step.value_or(program_.steps.size() - 1);
    const Ending ending = make_ending(program_.steps.at(last));
    Lines body = create_tensors(program_, script_, casts() ? script_.name("cast") : "");
    append(body, steps_.start());
    append(body, bind_methods());
    const Switches& options = settings_.switches();
    append(body,
           prepare_calls(program_, options.contains("device") ? options.at("device") : "cpu"));
    for (std::size_t index = 0; index < last; ++index) {
      append(body, before_step(program_, index));
      append(body, seed(index));
      append(body, steps_.perform(program_.steps[index]));
    }
    append(body, before_step(program_, last));
    append(body, seed(last));
    append(body, ending.last_step);

    Lines arguments = parameters();
    if (casts()) arguments.push_back(script_.name("cast") + "=lambda t: t");
    std::string text;
    if (const Lines helpers = steps_.helpers(); !helpers.empty()) text += text_of(helpers) + "\n\n";
    if (const Lines spread = define_spread(program_, script_); !spread.empty()) {
      text += text_of(spread) + "\n\n";
    }
    if (casts()) text += text_of(define_cast(script_)) + "\n\n";
    text += fmt::format("def {}({}):\n", script_.name("run"), fmt::join(arguments, ", "));
    text += text_of(indented(body)) + "\n\n";
    return script_.is_test() ? as_test(text, ending.verdict) : as_reproducer(text, ending.verdict);
  }

 private:
  std::string as_reproducer(const std::string& runner, const Lines& verdict) {
    Lines preamble = environment();
    append(preamble, settings_.preamble(threads()));
    return fmt::format("{}\n{}\n\n{}\n\n{}{}", docstring(finding_), text_of(preamble),
                       definitions(), runner, text_of(verdict));
  }

  /// A test leaves the process as it found it.
  std::string as_test(const std::string& runner, const Lines& verdict) {
    Lines statements;
    const auto set_up = [&](const Lines& lines, std::string_view undoing) {
      if (lines.empty()) return;
      append(statements, cleanup(undoing));
      append(statements, lines);
    };
    set_up(threads(), "torch.set_num_threads, torch.get_num_threads()");
    set_up(settings_.device(), "torch.set_default_device, None");
    set_up(settings_.precision(),
           R"(setattr, torch.backends.cudnn, "allow_tf32", torch.backends.cudnn.allow_tf32)");
    if (changes_grad_mode(program_)) append(statements, cleanup("torch.set_grad_enabled, True"));
    append(statements, verdict);
    Lines imports = environment();
    append(imports, settings_.imports());
    return lay_out_test(finding_,
                        {imports, settings_.patches(), definitions(), runner + text_of(statements)},
                        script_);
  }

  Lines cleanup(std::string_view call) const {
    if (!script_.is_test()) return {};
    return {fmt::format("{}.addCleanup({})", script_.name("self"), call)};
  }

  std::string definitions() const {
    const std::optional<Selection> selection = Selection::of(finding_);
    return python_definitions(
        without_callers_modes(selection ? selection->extended(script_) : program_),
        settings_.switches());
  }

  bool casts() const { return !script_.is_test() && runs_in_double(finding_); }

  /// A module is made anew by each run, so `run` takes the means to compile its methods. Plain
  /// functions it takes as they are.
  Lines parameters() const {
    if (needs_module(program_)) return {script_.name("wrap")};
    Lines names;
    for (const Function& function : program_.functions) names.push_back(function.name);
    return names;
  }

  Lines seed(std::size_t step) const {
    // A backward pass that recomputes its forward may draw too.
    const bool may_draw = program_.steps[step].as<Call>() || program_.steps[step].as<Backward>();
    if (!finding_.judgement.draws || !may_draw) return {};
    return {fmt::format("torch.manual_seed({})", step)};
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

  std::string compile(const std::string& function) const {
    if (!compiles_helpers(program_)) return settings_.compile(function);
    return fmt::format("lambda *{0}: {1}(*{0}, {2}=lambda helper: {3})", script_.name("args"),
                       function, ModuleScope(program_, "").helper_wrapper,
                       settings_.compile("helper"));
  }

  Runs runs() const {
    Lines eager = parameters();
    Lines compiled;
    for (const std::string& function : eager) compiled.push_back(compile(function));
    if (needs_module(program_)) {
      eager = {"lambda method: method"};
      compiled = {"lambda method: " + compile("method")};
    }
    const std::string run = script_.name("run");
    return {fmt::format("{}({})", run, fmt::join(eager, ", ")),
            fmt::format("{}({})", run, fmt::join(compiled, ", ")),
            fmt::format("{}({}, {}={})", run, fmt::join(eager, ", "), script_.name("cast"),
                        script_.name("to_double"))};
  }

  Ending make_ending(const Step& step) {
    const Judgement& judgement = finding_.judgement;
    const Runs calls = runs();
    if (judgement.discrepancy) {
      return compare_runs(finding_, step, calls, steps_, script_);
    }
    // A backward that is known to have failed had an output to differentiate.
    const auto* backward = step.as<Backward>();
    Ending ending{backward && judgement.step && !step.raises
                      ? Lines{steps_.gradients(*backward, /*careful=*/false)}
                      : steps_.perform(step),
                  {fmt::format("{}  {}", calls.eager, eager_is_fine)}};
    if (judgement.verdict == Verdict::Timeout) {
      append(ending.verdict,
             cleanup(script_.import("faulthandler") + ".cancel_dump_traceback_later"));
      append(ending.verdict,
             {settings_.compile("lambda x: x + x") + "(torch.ones(4))  # Start-up does not count.",
              fmt::format("{}.dump_traceback_later({}, exit=True)", script_.import("faulthandler"),
                          hang_seconds)});
    } else if (judgement.failure && judgement.failure->type == "memory limit") {
      const std::string resource = script_.import("resource");
      const std::string limits = script_.name("limits");
      ending.verdict.push_back(
          fmt::format("{0} = {1}.getrlimit({1}.RLIMIT_DATA)", limits, resource));
      append(ending.verdict,
             cleanup(fmt::format("{0}.setrlimit, {0}.RLIMIT_DATA, {1}", resource, limits)));
      ending.verdict.push_back(fmt::format("{0}.setrlimit({0}.RLIMIT_DATA, ({1} << 30, {2}[1]))",
                                           resource, memory_limit_gibibytes, limits));
    }
    ending.verdict.push_back(calls.compiled);
    return ending;
  }

  /// No graph may come from an earlier run. One from an earlier call or process may be the bug.
  Lines fresh_graph_cache() {
    const std::string environment = script_.import("os") + ".environ";
    const bool is_second = caller_does(program_, second_process);
    if (count_calls(program_) == 1 && !is_second)
      return {environment + R"(["TORCHINDUCTOR_FX_GRAPH_CACHE"] = "0")"};
    const std::string tag = fmt::format(R"({}["TORCH_COMPILE_CACHE_KEY_TAG"] = {}.uuid4().hex)",
                                        environment, script_.import("uuid"));
    if (!is_second) return {tag};
    Lines lines = {fmt::format(R"(if "FILLS_CACHE" not in {}:)", environment)};
    append(
        lines,
        indented({tag, "# A first process fills the caches on disk, and this one reads them.",
                  fmt::format(R"({}.run([{}.executable, __file__], env={} | {{"FILLS_CACHE": )"
                              R"("1"}}, capture_output=True))",
                              script_.import("subprocess"), script_.import("sys"), environment)}));
    return lines;
  }

  Lines threads() const {
    const Switches& switches = settings_.switches();
    if (switches.contains("threads") && !has_own_compile(finding_)) {
      return {fmt::format("torch.set_num_threads({})", std::stoi(switches.at("threads")))};
    }
    return settings_.backend() == "inductor" ? Lines{"torch.set_num_threads(1)"} : Lines{};
  }

  /// What comes before PyTorch is imported.
  Lines environment() {
    const bool has_cache = !has_own_compile(finding_) && settings_.backend() != "eager" &&
                           settings_.backend() != "aot_eager";
    const Lines cache = has_cache ? fresh_graph_cache() : Lines{};
    Lines lines = script_.imports();
    if (!lines.empty()) lines.emplace_back();
    append(lines, cache);
    if (has_cache) lines.emplace_back();
    return lines;
  }

  const Finding& finding_;
  const Program program_;
  Script script_;
  StepPrinter steps_;
  Settings settings_;
};

}  // namespace

std::string torch_script(const Finding& finding) {
  Finding shown = finding;
  if (has_own_compile(finding)) {
    // Those that it does not know are for torch.compile and its caller.
    std::erase_if(shown.program.options.switches,
                  [&](const auto& entry) { return !setting_of(finding, entry.first); });
  }
  return TorchScript(shown, Form::Reproducer).print();
}

std::string torch_test(const Finding& finding) { return TorchScript(finding, Form::Test).print(); }

}  // namespace conformance::script
