// Programs generated per CPU-second, each run on eager as it is built and then step by step.

#include <benchmark/benchmark.h>

#include "generators/generator.h"
#include "oracles/eager_evaluator.h"

namespace conformance {
namespace {

void generate(benchmark::State& state, const char* profile) {
  const auto evaluator = make_eager_evaluator();
  Generator generator({.profile = profile}, *evaluator);
  std::uint64_t index = 0;
  double operators = 0;
  while (state.KeepRunning()) operators += operator_count(generator.generate(1, index++));
  state.counters["programs"] = benchmark::Counter(index, benchmark::Counter::kIsRate);
  state.counters["operators"] = operators / index;
}

constexpr int programs = 5000;

BENCHMARK_CAPTURE(generate, ten_operators, BENCH_FOLDER "/ten_operators.toml")
    ->Iterations(programs)
    ->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(generate, default_mix, "default")->Iterations(programs)->MeasureProcessCPUTime();

}  // namespace
}  // namespace conformance
