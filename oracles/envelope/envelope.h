#pragma once

#include <vector>

#include "oracles/envelope/numbers.h"
#include "program/program.h"

namespace conformance::envelope {

/// Where a correct value of one observed element lies.
struct Bound {
  /// The clean run's value, for an inexact dtype. Any other element must equal eager's.
  Number precise;
  double spread = 0;
  bool judged = true;
};

/// Bounds for all that a program observes, from jittered runs in double precision. Nothing runs
/// until it is asked for. The program must be valid.
class Envelope {
 public:
  /// `widest` is the most precise dtype in which the compiler does arithmetic.
  explicit Envelope(const Program& program, DType widest = DType::Float64)
      : program_(program), widest_(widest) {}

  DType widest() const { return widest_; }

  /// One bound per element of an observation, named by its place in the reference's record.
  const std::vector<Bound>& bounds(std::size_t step, std::size_t observation);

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
  DType widest_;
  std::vector<StepBounds> steps_;
  unsigned rounds_ = 0;
};

}  // namespace conformance::envelope
