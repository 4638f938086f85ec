#include "oracles/envelope/envelope.h"

#include "oracles/envelope/shadow.h"
#include "oracles/torch/interpreter.h"
#include "program/error.h"
#include "program/flow/autograd.h"

namespace conformance::envelope {
namespace {

/// A mismatch stands once 132 jittered runs have failed to explain it.
constexpr unsigned max_rounds = 22;

/// Eager, with a shadow that reports on each observation.
class ShadowedInterpreter : public bridge::Interpreter {
 public:
  ShadowedInterpreter(const Program& program, Noise& noise)
      : Interpreter(program), shadow_(&noise) {}

  /// What the runs make of each observation of the last step.
  const std::vector<Ensemble>& observed() const { return observed_; }
  bool fragile() const { return shadow_.fragile(); }
  bool forks() const { return forks_; }
  const std::vector<std::string>& origins() const { return shadow_.origins(); }

 private:
  void on_step(const Step& step) override {
    observed_.clear();
    shadow_.set_in_backward(step.as<Backward>());
  }

  std::vector<bridge::Value> execute(const Statement& statement,
                                     const bridge::Lookup& lookup) override {
    shadow_.set_statement(statement);
    shadow_.set_in_backward(statement.op == autograd::differentiate);
    return Interpreter::execute(statement, lookup);
  }

  void on_calculation(Calculation calculation, std::span<const Scalar> operands) override {
    shadow_.follow_calculation(calculation, operands);
  }

  void on_choice() override { forks_ |= shadow_.derailed(); }

  void on_observation(const bridge::Value& value) override {
    observed_.push_back(shadow_.read(value));
  }

  Shadow shadow_;
  std::vector<Ensemble> observed_;
  bool forks_ = false;
};

/// The round's origins are numbered from `first_origin` in the envelope.
void merge(std::vector<Bound>& bounds, const Ensemble& values, std::uint32_t first_origin) {
  bounds.resize(values.size());
  for (std::size_t index = 0; index < bounds.size(); ++index) {
    Bound& bound = bounds[index];
    bound.taint |= {values.tainted[index].rule, first_origin + values.tainted[index].origin};
    if (bound.taint || values.runs.empty()) continue;
    bound.precise = values.clean()[index];
    bound.spread = std::max(bound.spread, values.spread(index));
  }
}

}  // namespace

const Envelope::StepBounds& Envelope::of_step(std::size_t step) {
  if (rounds_ == 0) widen();
  return steps_.at(step);
}

const std::vector<Bound>& Envelope::bounds(std::size_t step, std::size_t observation) {
  return of_step(step).observations.at(observation);
}

bool Envelope::fragile(std::size_t step) { return of_step(step).fragile; }

bool Envelope::forks(std::size_t step) { return of_step(step).forks; }

bool Envelope::widen() {
  if (rounds_ == max_rounds) return false;
  Noise noise(rounds_++, premises_);
  ShadowedInterpreter interpreter(program_, noise);
  steps_.resize(program_.steps.size());
  interpreter.steps().run_while([&](std::size_t step, const StepRecord& record) {
    if (record.raised && !program_.steps[step].raises) {
      throw InternalError("the shadow run failed: " + record.raised->message);
    }
    const std::vector<Ensemble>& observed = interpreter.observed();
    steps_[step].fragile |= interpreter.fragile();
    steps_[step].forks |= interpreter.forks();
    steps_[step].observations.resize(observed.size());
    for (std::size_t index = 0; index < observed.size(); ++index) {
      merge(steps_[step].observations[index], observed[index], origins_.size());
    }
    return true;
  });
  origins_.insert(origins_.end(), interpreter.origins().begin(), interpreter.origins().end());
  return true;
}

}  // namespace conformance::envelope
