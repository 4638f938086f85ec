#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "program/enum_set.h"
#include "program/tensor.h"

namespace conformance {

/// An exception, or the end of a process.
struct Failure {
  /// The root cause's class (`KeyError`), not a wrapper's; or `signal`, `exit`, `memory limit`.
  std::string type;
  std::string message;
  /// The innermost frame of the compiler that tells causes apart, as `file:function`; may be empty.
  std::string origin;
  /// A traceback or the end of a log, for people.
  std::string trace;
  /// What identifies the bug, if the worker knows that the type and the message do not.
  std::string cause;
  /// The line of `origin`, as `file:line`; may be empty.
  std::string source;

  friend bool operator==(const Failure&, const Failure&) = default;
};

enum class Role { Output, Input, Gradient };

constexpr auto enum_names(Role /*tag*/) { return std::array{"output", "input", "gradient"}; }

/// Where an output's first element lies.
struct Place {
  /// Outputs of one run that view the same allocation have the same number.
  std::int64_t allocation = 0;
  std::int64_t byte_offset = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

/// One value that is judged, as it stood right after a step.
struct Observation {
  Role role = Role::Output;
  /// For an output its position ("0"); otherwise the name of the program's tensor.
  std::string name;
  /// A Python scalar is seen as a 0-dim tensor of bool, int64, float64 or complex128.
  DenseTensor values;
  Shape strides;
  /// For an output with elements, the program's storage that it views, if any.
  std::optional<std::string> aliases;
  /// These two are of outputs. A back end that leaves one out is not checked on it.
  std::optional<Place> place;
  std::optional<bool> requires_grad;

  friend bool operator==(const Observation&, const Observation&) = default;
};

/// What one step did. A call observes its outputs and then all of `input_tensors`. A backward
/// observes the gradients that exist, in the program's order. A step that raises observes nothing.
struct StepRecord {
  std::vector<Observation> observations;
  std::optional<Failure> raised;
  /// For a call before which PyTorch's generator was seeded with the step's position: what it draws
  /// next. If that is eager's number, the call has drawn eager's random numbers.
  std::optional<std::int64_t> next_draw;

  friend bool operator==(const StepRecord&, const StepRecord&) = default;
};

/// One record per step, ending early at a step that raises without being marked to.
using Execution = std::vector<StepRecord>;

/// What a back end does as eager would, unless it declares otherwise.
enum class Promise { Gradients, InputWrites, Aliases, Strides, Errors, DynamicSizes, State };

constexpr auto enum_names(Promise /*tag*/) {
  return std::array{"gradients", "input_writes",  "aliases", "strides",
                    "errors",    "dynamic_sizes", "state"};
}

/// A back end's answer to one program.
struct Outcome {
  Execution compiled;
  /// The target's own eager run, when it has one. It must agree with the reference.
  std::optional<Execution> eager;
  /// Why the back end declines the program, or ran none of it compiled. The steps in `compiled`
  /// that came before the refusal are still judged.
  std::optional<std::string> unsupported;
  /// Statements that the back end handed to eager kernels instead of compiling them.
  int fallbacks = 0;
  /// The back end computes in single precision what the program has in double, and is judged so.
  bool single_precision = false;
  /// The back end takes subnormal numbers for zeros, by design.
  bool flushes_subnormals = false;
  /// The worker can run nothing more, as after a fault on a GPU, and is to be replaced.
  bool spoils_worker = false;
  /// These two come from the back end's declaration.
  EnumSet<Promise> unpromised;
  bool shares_gradient_formulas = false;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace conformance
