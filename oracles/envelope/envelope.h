#pragma once

#include <string>
#include <vector>

#include "oracles/envelope/numbers.h"
#include "oracles/envelope/premises.h"
#include "oracles/envelope/taint_mark.h"
#include "program/program.h"

namespace conformance::envelope {

/// Where a correct value of one observed element lies.
struct Bound {
  /// The clean run's value, for an inexact dtype. Any other element must equal eager's.
  Number precise;
  double spread = 0;
  /// A tainted element has no bound.
  Taint taint;
};

/// Bounds for all that a program observes, from jittered runs in double precision. Nothing runs
/// until it is asked for. The program must be valid.
class Envelope {
 public:
  explicit Envelope(const Program& program, Premises premises = {})
      : program_(program), premises_(premises) {}

  const Premises& premises() const { return premises_; }

  /// One bound per element of an observation, named by its place in the reference's record.
  const std::vector<Bound>& bounds(std::size_t step, std::size_t observation);

  /// The statement or the backward kernel in which a bound's taint arose.
  const std::string& origin_of(Taint taint) const { return origins_.at(taint.origin); }

  /// Whether a shape, or an error's presence, may differ by this step with no one at fault.
  bool fragile(std::size_t step);

  /// Whether control flow may take another path by this step, with no one at fault.
  bool forks(std::size_t step);

  /// Adds a round of runs, which can only loosen the bounds. False once there have been enough.
  bool widen();

 private:
  struct StepBounds {
    std::vector<std::vector<Bound>> observations;
    bool fragile = false;
    bool forks = false;
  };

  const StepBounds& of_step(std::size_t step);

  const Program& program_;
  Premises premises_;
  std::vector<std::string> origins_;
  std::vector<StepBounds> steps_;
  unsigned rounds_ = 0;
};

}  // namespace conformance::envelope
