#pragma once

#include <random>

#include "oracles/envelope/kernel_call.h"
#include "oracles/envelope/premises.h"

namespace conformance::envelope {

/// Moves the jittered runs as far as a correct implementation's rounding might.
class Noise {
 public:
  /// Each round draws other noise.
  Noise(unsigned round, Premises premises)
      : random_(round), first_round_(round == 0), premises_(premises) {}

  const Premises& premises() const { return premises_; }

  /// Before the kernel runs: rounds operands that `working` cannot hold, in some runs, and jitters
  /// the operands of a kernel that may round them on the way in.
  void disturb_operands(KernelCall& call, DType working);

  /// After it has run: adds rounding errors, and unsettles zeros and their signs.
  void disturb_results(KernelCall& call, DType working);

  std::mt19937_64& random() { return random_; }

 private:
  bool coin();
  /// A number in ±[0.5, 1]. Runs 1 and 2 push a whole tensor one way, so that errors add up.
  double draw(std::size_t run);
  void round_in_some_runs(Operand& operand, DType working, bool in_every_run);
  void shake(Ensemble& values, const std::vector<double>& amplitudes);
  void snap_to_whole_numbers(Ensemble& result);
  void shuffle_zero_signs(Ensemble& result);

  std::mt19937_64 random_;
  bool first_round_;
  Premises premises_;
  bool run_1_rises_ = true;
};

}  // namespace conformance::envelope
