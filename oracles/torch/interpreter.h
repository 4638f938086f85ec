#pragma once

#include <map>
#include <string>
#include <vector>

#include "oracles/torch/statements.h"
#include "program/execution.h"
#include "program/flow/calculation.h"
#include "program/program.h"
#include "program/steps/recorder.h"

namespace conformance::bridge {

/// Runs a program's steps on eager libtorch. A subclass can watch, or run statements its own way.
class Interpreter : private RecordedMachine {
 public:
  /// Before each call, the generator of random numbers is seeded with `seed` plus its position.
  explicit Interpreter(const Program& program, std::uint64_t seed = 0);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  /// For running the steps one at a time.
  StepRecorder& steps() { return steps_; }

  /// Runs all the steps, up to one that raises without being marked to.
  Execution run_program();

  /// One of the program's tensors.
  const at::Tensor& tensor(const std::string& name) const { return tensors_.at(name); }

 protected:
  virtual std::vector<Value> execute(const Statement& statement, const Lookup& lookup) {
    return run_statement(statement, lookup);
  }

  /// Called after a calculation on numbers, and after a choice that a number or a tensor made.
  virtual void on_calculation(Calculation /*calculation*/, std::span<const Scalar> /*operands*/) {}
  virtual void on_choice() {}

  /// Called for each tensor and number that a call names, when it is first defined.
  virtual void on_definition(const Call& /*call*/, const std::string& /*variable*/,
                             const Value& /*value*/) {}

  /// Called for each value that a step observes, in the order of its record.
  virtual void on_observation(const Value& /*value*/) {}

 private:
  class CallMachine;

  void call(const Invocation& invocation, Surroundings& surroundings) final;
  void backward(const Backward& backward) final;
  void overwrite(const std::string& target, const std::string& source) final;
  std::optional<std::int64_t> with_seed(std::uint64_t seed,
                                        const std::function<void()>& work) final;
  Observation observe_output(const Call& call, std::size_t position) final;
  Observation observe_input(const std::string& name) final;
  std::optional<Observation> observe_gradient(const std::string& name) final;
  Failure failure_of(const std::exception& error, const Step& step) final;

  Value resolve(const Argument& argument) const;
  Place place_of(const at::Tensor& output);
  Observation observe(Role role, const Value& value);

  const Program& program_;
  StepRecorder steps_;
  std::map<std::string, at::Tensor> storages_;
  std::map<std::string, at::Tensor> tensors_;
  std::map<std::string, std::vector<Value>> outputs_;
  /// Of the last backward.
  std::map<std::string, at::Tensor> gradients_;
  /// Each allocation that an output has viewed.
  std::vector<c10::Storage> allocations_;
};

/// A tensor's values, or a Python scalar as a 0-dim tensor of the widest dtype of its kind.
DenseTensor values_of(const Value& value);

}  // namespace conformance::bridge
