#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "program/execution.h"
#include "program/steps/driver.h"

namespace conformance {

/// A machine whose results are judged. It need not fill in the name of an observation.
class RecordedMachine : public StepMachine {
 public:
  /// Called before each step.
  virtual void on_step(const Step& /*step*/) {}

  /// Runs `work` with the random numbers seeded, and gives `StepRecord::next_draw`.
  virtual std::optional<std::int64_t> with_seed(std::uint64_t seed,
                                                const std::function<void()>& work) = 0;

  virtual Observation observe_output(const Call& call, std::size_t position) = 0;
  virtual Observation observe_input(const std::string& tensor) = 0;
  /// Of the last backward, if that gave the tensor a gradient.
  virtual std::optional<Observation> observe_gradient(const std::string& tensor) = 0;

  /// What to record of an error, which is still being handled. If this throws, the run ends without
  /// a record of the step.
  virtual Failure failure_of(const std::exception& error, const Step& step) = 0;
};

/// Runs a program's steps in order, and records what each did. `execute` in
/// backends/python/conformance_worker/execution.py does the same in Python.
class StepRecorder {
 public:
  /// Takes a step's position and its record, and says whether the run goes on.
  using Listener = std::function<bool(std::size_t position, StepRecord record)>;

  /// Before each call, the random numbers are seeded with `seed` plus the call's position.
  StepRecorder(const Program& program, RecordedMachine& machine, std::uint64_t seed = 0)
      : program_(program), machine_(machine), driver_(program, machine), seed_(seed) {}

  StepRecord run_next();

  /// Runs the steps that are left, for as long as the listener agrees.
  void run_while(const Listener& goes_on);

  /// Runs them up to one that raises without being marked to, and appends each record at once.
  void run(Execution& records);

 private:
  std::vector<Observation> observe(const Step& step);

  const Program& program_;
  RecordedMachine& machine_;
  StepDriver driver_;
  std::uint64_t seed_;
  std::size_t next_ = 0;
};

}  // namespace conformance
