// A libFuzzer target whose bytes are the generator's choices, and whose coverage is the embedded
// compiler's. By itself it stops at the first failure. With `--worker` first it tries one input for
// each request of a coordinator, which turns failures into findings.

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "backends/compiler/worker/eager_fallback.h"
#include "backends/compiler/worker/program_runner.h"
#include "backends/serve.h"
#include "campaign/reference/settings.h"
#include "generators/choices.h"
#include "oracles/eager_evaluator.h"
#include "oracles/judge.h"
#include "oracles/reference.h"
#include "program/error.h"
#include "program/json/case.h"
#include "program/json/results.h"

namespace conformance {
namespace {

class Harness {
 public:
  explicit Harness(bool is_worker) : is_worker_(is_worker) {
    if (!is_worker) {
      generator_.emplace(GeneratorSettings{}, *evaluator_);
      return;
    }
    const JsonNode greeting = next_request();
    generator_.emplace(read_generator_settings(greeting), *evaluator_);
    switches_ = greeting["options"].string_map();
    send_message({{"ready", true}});
  }

  void test(const std::string& bytes) {
    const std::optional<Program> program = generate(bytes);
    if (!program) return;
    const std::string choices = boost::algorithm::hex(bytes);
    if (is_worker_) send_message({{"stage", choices}});
    const compiler::Options options = compiler::apply_switches(
        {.fallback = compiler::run_on_libtorch, .verify = true}, switches_);
    const Outcome outcome = compiler::run_program(*program, options);
    const Judgement judgement = judge(*program, outcome);
    if (is_worker_) {
      send_message({{"judgement", to_json(judgement)},
                    {"fallbacks", outcome.fallbacks},
                    {"uses", to_json(uses_of(*program, trace_reference(*program)))},
                    {"choices", choices}});
      next_request();
    } else if (is_failure(judgement.verdict)) {
      fmt::print(stderr, "{}: {}\n{}", judgement.verdict, judgement.detail, print_case(*program));
      std::abort();
    }
  }

  static JsonNode next_request() {
    std::optional<JsonNode> request = receive_message();
    if (!request) std::_Exit(0);
    return *std::move(request);
  }

 private:
  std::optional<Program> generate(const std::string& bytes) {
    ByteChoices choices(bytes);
    try {
      return generator_->generate(choices);
    } catch (const UserError&) {
      return std::nullopt;
    }
  }

  bool is_worker_;
  std::unique_ptr<Evaluator> evaluator_ = make_eager_evaluator();
  std::optional<Generator> generator_;
  Switches switches_;
};

Harness* harness = nullptr;

}  // namespace
}  // namespace conformance

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  using namespace conformance;
  const bool is_worker = *count > 1 && std::string_view((*arguments)[1]) == "--worker";
  harness = new Harness(is_worker);
  if (is_worker) Harness::next_request();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  conformance::harness->test({bytes, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t max_size);

/// A program takes hundreds of choices, which libFuzzer's own mutations would be slow to grow.
extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  conformance::SeededChoices choices(seed);
  if (choices.chance(0.5)) return LLVMFuzzerMutate(bytes, size, max_size);
  const std::size_t kept = choices.chance(0.5) ? choices.below(size + 1) : 0;
  for (std::size_t index = kept; index < max_size; ++index)
    bytes[index] = static_cast<char>(choices.below(256));
  return max_size;
}

extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  // libtorch and LLVM, which are not instrumented, keep memory to the end on purpose.
  return "detect_leaks=0";
}
