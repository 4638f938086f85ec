#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program/steps/recorder.h"
#include "program/steps/references.h"
#include "tests/support/programs.h"

namespace conformance {
namespace {

using ::testing::ElementsAre;

/// Writes down what it is asked to do. Its backward raises if `fails` is set.
class Diarist final : public RecordedMachine {
 public:
  std::vector<std::string> requests;
  bool fails = false;

 private:
  void call(const Invocation& invocation, Surroundings& surroundings) override {
    std::string text = surroundings.grad_enabled ? "call" : "call without gradients";
    for (const auto& [name, value] : invocation.inputs) {
      const auto* tensor = value.as<Variable>();
      text += fmt::format(" {}={}", name, tensor ? tensor->name : "number");
    }
    requests.push_back(text);
  }
  void backward(const Backward& backward) override {
    if (fails) throw std::runtime_error("no backward");
    requests.push_back("backward " + backward.call);
  }
  void overwrite(const std::string& tensor, const std::string& source) override {
    requests.push_back(tensor + " from " + source);
  }
  std::optional<std::int64_t> with_seed(std::uint64_t seed,
                                        const std::function<void()>& work) override {
    work();
    return seed;
  }
  Observation observe_output(const Call& /*call*/, std::size_t /*position*/) override { return {}; }
  Observation observe_input(const std::string& /*tensor*/) override { return {}; }
  std::optional<Observation> observe_gradient(const std::string& tensor) override {
    return tensor == "w" ? std::nullopt : std::optional(Observation{});
  }
  Failure failure_of(const std::exception& error, const Step& /*step*/) override {
    return {.message = error.what()};
  }
};

Program program_of_every_step() {
  const DenseTensor one = testing::vector_of(DType::Float32, {1.0});
  Program program = testing::single_call({{"x", one}}, {}, {"x", "x"});
  add_tensor(program, "w", one);
  add_tensor(program, "y", one);
  program.state = {{.name = "scale", .initial = literal(2)}};
  program.steps.insert(program.steps.end(), {{Backward{"out", {"w", std::nullopt}}},
                                             {Mutate{"x", "w"}},
                                             {SetState{"scale", variable("y")}},
                                             {SetGradMode{false}},
                                             {Call{"again", "fn", {literal(1)}}}});
  return program;
}

std::vector<std::string> names_in(const StepRecord& record) {
  std::vector<std::string> names;
  for (const Observation& observation : record.observations) names.push_back(observation.name);
  return names;
}

TEST(Steps, ReachTheMachineInTheirSurroundingsAndAreRecordedInOrder) {
  const Program program = program_of_every_step();
  Diarist machine;
  Execution records;
  StepRecorder(program, machine, 100).run(records);

  EXPECT_THAT(machine.requests, ElementsAre("call scale=number x=x", "backward out", "x from w",
                                            "call without gradients scale=y x=number"));
  ASSERT_EQ(records.size(), 6);
  EXPECT_THAT(names_in(records[0]), ElementsAre("0", "1", "x", "y"));
  EXPECT_THAT(names_in(records[1]), ElementsAre("x", "y"));
  EXPECT_THAT(names_in(records[2]), ElementsAre());
  EXPECT_EQ(records[0].next_draw, 100);
  EXPECT_EQ(records[1].next_draw, std::nullopt);
  EXPECT_EQ(records[5].next_draw, 105);
}

TEST(Steps, GoOnAfterAnErrorOnlyIfItIsMarked) {
  Program program = program_of_every_step();
  for (const bool is_marked : {false, true}) {
    program.steps[1].raises = is_marked;
    Diarist machine;
    machine.fails = true;
    Execution records;
    StepRecorder(program, machine).run(records);
    ASSERT_EQ(records.size(), is_marked ? 6 : 2);
    EXPECT_EQ(records[1], StepRecord{.raised = Failure{.message = "no backward"}});
  }
}

TEST(Steps, ListTheTensorsAndCallsThatTheyName) {
  Program program = program_of_every_step();
  std::vector<std::string> names;
  for (Step& step : program.steps) {
    for (const std::string* name : data_names_in(step)) names.push_back(*name);
  }
  EXPECT_THAT(names, ElementsAre("out", "x", "out", "w", "x", "w", "y", "again"));
}

}  // namespace
}  // namespace conformance
