#pragma once

#include <array>
#include <functional>
#include <map>

#include "program/evaluator.h"
#include "program/program.h"

namespace conformance {

struct Operator;

/// What a specimen shows of its operator.
enum class Aspect {
  /// One plain use, on tensors.
  Forward,
  /// Uses with what that one lacks: literals, keywords and broadcasting.
  Forms,
  /// One plain use, differentiated.
  Backward,
};

constexpr auto enum_names(Aspect /*tag*/) { return std::array{"forward", "forms", "backward"}; }

/// The share of a program's results for which the judge has no bound.
using Doubt = std::function<double(const Program&)>;

/// Programs that have no other operator, for each aspect that it has in this dtype. They are the
/// same each time.
std::map<Aspect, Program> specimens_of(const Operator& op, DType dtype, Evaluator& evaluator,
                                       const Doubt& doubt);

}  // namespace conformance
