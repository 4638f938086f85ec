#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/scripts/request.h"
#include "campaign/tester.h"
#include "program/judgement.h"

namespace conformance {

/// The first operation of a script whose compiled result is not eager's.
struct Parting {
  /// As `named_modules` of the compiled module has it: `encoder.layer.3.output`. May be empty.
  std::string module;
  /// The innermost line outside PyTorch, which may be a library's.
  std::string file;
  std::int64_t line = 0;
  /// Such as `gelu`.
  std::string operation;
  /// Its result is right, and the gradients that it passes back are not.
  bool is_in_backward = false;
};

struct ScriptJudgement {
  Judgement judgement;
  /// For a failure that the script does not notice: Python that shows it, if put before the script.
  std::string probe;
  /// For a mismatch, if it was asked for and an operation is at fault.
  std::optional<Parting> parting;
  /// In the tensors that its largest step is given and computes, as far as it was run.
  std::int64_t elements = 0;
  /// What the user should know of how it was run.
  std::vector<std::string> notes;
  Toolchains toolchains = Toolchains::Stock;
  /// If that is why it is unsupported: what it needs, such as a promise by its name.
  std::string unpromised_need;
};

struct ScriptJudging {
  /// Whether to look for a mismatch's `parting`, which takes one more run.
  bool locates = false;
  /// Interrupted is thrown once it has passed.
  Deadline deadline;
  Narrator narrate;
};

/// Runs the script itself on a torch.compile back end, to its end, and compares each compiled call
/// and each backward pass with eager's. It also fails if it dies, hangs, or raises where eager does
/// not. Throws UserError if eager does not get as far as a compiled call, or its weights are past
/// the limit.
ScriptJudgement judge_script(const ScriptCommand& script, const Target& target, const Setup& setup,
                             Scratch& scratch, const ScriptJudging& judging = {});

}  // namespace conformance
