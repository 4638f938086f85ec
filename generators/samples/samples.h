#pragma once

#include <map>
#include <string>
#include <vector>

#include "program/catalogue.h"
#include "program/statement.h"

/// Calls that tools/derive recorded in PyTorch's own tests, as generators/recorded/ holds them.
namespace conformance::samples {

/// How an argument may be varied.
enum class Role {
  Fixed,
  Flag,
  Axis,
  /// An integer such as a size, a stride or a padding.
  Count,
  Real,
  /// A number that the operands' dtype can hold.
  Number,
  /// A tensor, or a number in its place.
  Operand,
  DType,
  /// One of the parameter's `choices`.
  Choice,
};

constexpr auto enum_names(Role /*tag*/) {
  return std::array{"fixed",  "flag",    "axis",  "count", "real",
                    "number", "operand", "dtype", "choice"};
}

struct Parameter {
  std::string name;
  Role role = Role::Fixed;
  Argument::List choices;
  /// For an optional list, a length that it can have.
  std::int64_t length = 0;
};

/// One overload. `module` and `member` say which of Python's spellings take just its arguments.
struct Signature {
  std::string op;
  std::string module;
  bool member = false;
  std::vector<Parameter> parameters;
};

struct SampleInput {
  /// Integers, and letters of `Sample::sizes`.
  Argument::List sizes;
  /// A dtype, or the variable `own` or `real`.
  Argument dtype;
  Domain domain = Domain::Any;
  /// For indices: a bound that they kept to, and whether none repeated along the last axis.
  std::int64_t below = 0;
  bool distinct = false;
  /// Its elements, if not just any will do.
  std::vector<double> values;
  bool written = false;
  /// Eager has no gradient for it.
  bool constant = false;
};

struct SampleCall {
  const Signature* signature = nullptr;
  /// Besides results and the inputs `x0`, `x1`..., it may read the sizes' letters, `own` for the
  /// dtype of the sample and `real` for that of its parts. A result called `_` means nothing.
  Statement statement;
};

struct Sample {
  DTypes dtypes;
  /// The sizes that may change, as they were.
  std::map<std::string, std::int64_t> sizes;
  /// Eager does not notice if its sizes are wrong.
  bool rigid = false;
  /// Eager has its gradient only in real dtypes.
  bool real_gradient = false;
  std::vector<SampleInput> inputs;
  std::vector<SampleCall> body;
};

/// Those of an operator or a composition. They are read when first asked for.
const std::vector<Sample>& samples_of(const Operator& op);

}  // namespace conformance::samples
