// Measures the judge against the `variant` back end, in one process. See docs/judging.md.

#include <ctime>
#include <map>
#include <span>

#include <fmt/format.h>

#include "backends/variant/variant.h"
#include "bench/oracle/harden.h"
#include "bench/oracle/long_reduction.h"
#include "generators/generator.h"
#include "oracles/eager_evaluator.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/catalogue.h"
#include "program/files.h"
#include "program/json/case.h"

namespace conformance {
namespace {

/// What a back end made of a program; nothing if the experiment has no use for the case.
using Trial = std::optional<Outcome>;

Outcome run_variant(const Program& program, const Switches& options = {}) {
  return make_variant_backend(options)->run(program);
}

/// A fault affects a case if it changes any bit that is observed, however little.
Trial if_affected(const Program& program, const Switches& fault) {
  Outcome outcome = run_variant(program, fault);
  return outcome == run_variant(program) ? Trial() : outcome;
}

/// The program's operators that give single-precision results, with repeats.
std::vector<std::string_view> single_precision_operators(const Program& program) {
  std::vector<std::string_view> names;
  const Trace trace = trace_reference(program);
  for (const auto& [call, values] : trace.calls) {
    const Block& body = program.function(program.call(call).function).body;
    for (const Statement* each : operators_in(body)) {
      const Statement& statement = *each;
      const Operator* row = find_operator(statement.op);
      if (!row || statement.results.empty() || !values.contains(statement.results[0])) continue;
      const DType dtype = values.at(statement.results[0]).values.dtype();
      if (real_dtype(dtype) == DType::Float32) names.push_back(row->name);
    }
  }
  return names;
}

struct Experiment {
  Trial (*run)(Program& program, std::uint64_t index);
  /// Whether a failure is the wanted verdict. If not, each one is listed and saved.
  bool planted = false;
};

const std::map<std::string_view, Experiment> experiments = {
    {"alarms", {[](Program& program, std::uint64_t index) -> Trial {
       if (index % 50 == 0) program = long_reduction(index);
       if (index % 10 == 1) make_small(program, index);
       return run_variant(program);
     }}},
    {"long", {[](Program& program, std::uint64_t index) -> Trial {
       return run_variant(program = long_reduction(index));
     }}},
    {"hard", {[](Program& program, std::uint64_t index) -> Trial {
       harden(program, index);
       return run_variant(program);
     }}},
    {"formulas", {[](Program& program, std::uint64_t index) -> Trial {
       if (index % 2 == 1) harden(program, index);
       const Execution eager = run_reference(program);
       return Outcome{.compiled = eager, .shares_gradient_formulas = true};
     }}},
    {"error",
     {[](Program& program, std::uint64_t index) -> Trial {
        const std::vector<std::string_view> names = single_precision_operators(program);
        if (names.empty()) return std::nullopt;
        return if_affected(program, {{"error", std::string(names[index % names.size()])}});
      },
      true}},
    {"literals",
     {[](Program& program, std::uint64_t) {
        return if_affected(program, {{"round_literals", "true"}});
      },
      true}},
};

void measure(const Experiment& experiment, Generator& generator, std::uint64_t seed,
             std::uint64_t cases) {
  std::map<Verdict, int> verdicts;
  std::map<std::string, int> reasons;
  int trials = 0;
  int differing = 0;
  std::clock_t judging = 0;
  for (std::uint64_t index = 0; index < cases; ++index) {
    Program program = generator.generate(seed, index);
    const Trial outcome = experiment.run(program, index);
    if (!outcome) continue;
    ++trials;
    differing += outcome->compiled != run_reference(program);
    const std::clock_t start = std::clock();
    const Judgement judgement = judge(program, *outcome);
    judging += std::clock() - start;
    ++verdicts[judgement.verdict];
    if (is_failure(judgement.verdict) && !experiment.planted) {
      write_file(fmt::format("alarm-{}.json", index), print_case(program));
    }
    if (judgement.verdict == Verdict::Inconclusive) ++reasons[judgement.reason];
    if (!experiment.planted && judgement.verdict != Verdict::Pass) {
      fmt::print(is_failure(judgement.verdict) ? stdout : stderr, "case {}: {}: {}\n", index,
                 judgement.verdict, judgement.detail);
    }
  }
  fmt::print("{} of {} cases judged, at {:.2f} CPU-ms each; {} differ from eager in some bit\n",
             trials, cases, 1e3 * judging / CLOCKS_PER_SEC / std::max(trials, 1), differing);
  for (const auto& [verdict, count] : verdicts) {
    fmt::print("{}: {} ({:.2f}%)\n", verdict, count, 100.0 * count / trials);
  }
  for (const auto& [reason, count] : reasons) fmt::print("  {}: {}\n", count, reason);
}

int run(std::span<char*> arguments) {
  if (arguments.size() < 3 || !experiments.contains(arguments[1])) {
    fmt::print(
        stderr,
        "usage: oracle-bench alarms|long|hard|formulas|error|literals CASES [SEED [PROFILE]]\n");
    return 2;
  }
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = arguments.size() > 4 ? arguments[4] : "default"}, *evaluator);
  measure(experiments.at(arguments[1]), generator,
          arguments.size() > 3 ? std::stoull(arguments[3]) : 1, std::stoull(arguments[2]));
  return 0;
}

}  // namespace
}  // namespace conformance

int main(int count, char** arguments) {
  try {
    return conformance::run({arguments, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "oracle-bench: {}\n", error.what());
    return 2;
  }
}
