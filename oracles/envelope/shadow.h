#pragma once

#include <string>
#include <vector>

#include "oracles/envelope/boxed_call.h"
#include "oracles/envelope/memory.h"
#include "oracles/envelope/noise.h"
#include "oracles/torch/interceptor.h"
#include "program/flow/calculation.h"
#include "program/statement.h"

namespace conformance::envelope {

/// While it lives, it repeats each of eager's kernel calls in double precision, once per run.
class Shadow : public bridge::Interceptor {
 public:
  /// With no `noise` the runs differ only by what is written to `memory()`.
  explicit Shadow(Noise* noise) : noise_(noise) {}

  void set_in_backward(bool in_backward) { in_backward_ = in_backward; }
  /// Names the statement to which the next kernels belong.
  void set_statement(const Statement& statement);
  /// The statements and the backward kernels in which taints arose, by `Taint::origin`.
  const std::vector<std::string>& origins() const { return origins_; }
  Memory& memory() { return memory_; }

  /// What the runs make of a tensor or a Python scalar.
  Ensemble read(const c10::IValue& value);

  /// Whether an error or a shape so far may have hung on rounding or on undefined behaviour.
  bool fragile() const { return fragile_; }
  /// Whether other implementations may have gone another way altogether, so that nothing more can
  /// be judged.
  bool derailed() const { return static_cast<bool>(derailed_); }

  /// Carries the spread of numbers that came from tensors through Python's arithmetic.
  void follow_calculation(Calculation calculation, std::span<const Scalar> operands);

 private:
  void intercept(const bridge::Kernel& kernel, Stack& stack) override;
  void follow_kernel(const bridge::Kernel& kernel, const KernelTraits& traits, Stack& stack);
  void note_escape(const KernelCall& call);
  void recognise_escapes(Ensemble& values) const;
  void name_origin(std::span<Taint> taints, std::string_view kernel);
  void derail(Taint cause);

  Noise* noise_;
  Memory memory_;
  /// Jittered elements that left their tensors as plain numbers, through `item`.
  std::vector<Ensemble> escapes_;
  std::string statement_;
  bool has_one_result_ = false;
  std::vector<std::string> origins_ = {"a view that overlaps itself or has another dtype"};
  bool in_backward_ = false;
  bool fragile_ = false;
  Taint derailed_;
};

}  // namespace conformance::envelope
