#include <array>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "backends/compiler/cuda/driver/nvrtc.h"
#include "backends/compiler/cuda/text.h"
#include "backends/compiler/cuda_generator.h"
#include "backends/compiler/errors.h"
#include "backends/compiler/worker/eager_fallback.h"
#include "backends/compiler/worker/program_runner.h"
#include "corpus/suite.h"
#include "oracles/reference.h"
#include "program/edits.h"

namespace conformance::compiler::cuda {
namespace {

struct IdleModule final : Module {
  void launch(const Launch&) override {}
};

/// Keeps each distinct kernel, from the end of its name, and runs nothing.
struct KernelCollector final : Device {
  std::shared_ptr<Module> load(const Source& source) override {
    std::size_t end = source.text.size();
    for (auto name = source.kernels.rbegin(); name != source.kernels.rend(); ++name) {
      const std::size_t middle = source.text.rfind(" " + *name + "(", end) + 1;
      const std::size_t begin = source.text.rfind("extern", middle);
      const std::size_t rest = middle + name->size();
      kernels.emplace(source.text.substr(begin, middle - begin),
                      source.text.substr(rest, end - rest));
      end = begin;
    }
    return std::make_shared<IdleModule>();
  }

  std::map<std::string, std::string> environment() const override { return {}; }
  Allocation allocate(std::size_t) override { return nullptr; }
  void upload(Address, const void*, std::size_t) override {}
  void download(void*, Address, std::size_t) override {}
  void copy(Address, Address, std::size_t) override {}
  void wait() override {}

  /// The text before a kernel's name, and the text after it.
  std::set<std::pair<std::string, std::string>> kernels;
};

/// To save minutes they go in one module for each architecture, in turns and unoptimised. `./dev
/// bench simulator` takes no short cut.
TEST(Nvrtc, TakesEveryKernelOfTheComplexSuite) {
  const auto collector = std::make_shared<KernelCollector>();
  compiler::Options options{.fallback = run_on_libtorch, .avoid_doubles = true};
  options.code_generator = [&](const auto&... arguments) {
    on_device({}, collector).code_generator(arguments...);
    return generate_for_cpu(arguments...);
  };
  for (SuiteCase& test : load_suite("complex")) {
    fit_cotangents(test.program, trace_reference(test.program));
    const Execution run = run_program(test.program, options).compiled;
    for (std::size_t step = 0; step < run.size(); ++step) {
      EXPECT_EQ(run[step].raised.has_value(), test.program.steps[step].raises) << test.name;
    }
  }
  ASSERT_GT(collector->kernels.size(), 500);

  constexpr std::array architectures{"sm_80", "sm_90"};
  const std::vector kernels(collector->kernels.begin(), collector->kernels.end());
  for (std::size_t turn = 0; turn < architectures.size(); ++turn) {
    const char* architecture = architectures[turn];
    std::string text = fmt::format("{}{}typedef int index;\n", prelude_text, library_text);
    int count = 0;
    for (std::size_t index = turn; index < kernels.size(); index += architectures.size()) {
      text += fmt::format("{}kernel{}{}", kernels[index].first, count++, kernels[index].second);
    }
    try {
      const std::string cubin = compile_to_cubin(text, architecture, {"--Ofast-compile=max"});
      EXPECT_NE(cubin.find(fmt::format("kernel{}", count - 1)), std::string::npos);
    } catch (const TargetFailure& error) {
      ADD_FAILURE() << architecture << ": " << error.failure.trace;
    }
  }
}

}  // namespace
}  // namespace conformance::compiler::cuda
