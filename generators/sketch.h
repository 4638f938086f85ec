#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generators/inputs/recipe.h"
#include "program/program.h"

namespace conformance {

/// A parameter of the function, or a piece of state.
struct Input {
  std::string name;
  std::optional<StateKind> state;
  /// Unset for a Python scalar.
  std::optional<Recipe> recipe;
  /// What it is bound to for the next call.
  Argument value;
};

/// A program under construction, with what was decided about it that the program does not record.
struct Sketch {
  Program program;
  /// Parameters are in their order.
  std::vector<Input> inputs;
  /// Whether inputs may require gradients, and whether the first call runs under `no_grad`.
  bool differentiable = false;
  bool inference = false;
  /// The modes that enclose the whole function.
  bool inference_mode = false;
  std::optional<DType> autocast;
  /// Whether values may be huge, tiny or not finite.
  bool special = false;
  /// Whether the last statement raises, on purpose.
  bool raises = false;
  /// Whether control flow or a size may depend on a tensor's data, or a break is asked for.
  bool breaks_graph = false;
  /// Whether some operator would not notice that a later call gives it unfit sizes.
  bool has_rigid_sizes = false;
  bool has_complex_value = false;

  bool is_enclosed() const { return inference_mode || autocast; }
};

}  // namespace conformance
