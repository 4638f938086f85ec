#pragma once

#include <cstddef>
#include <vector>

#include <boost/dynamic_bitset.hpp>

namespace conformance::compiler::loops {

/// A step's number, in order of creation.
using StepId = int;

/// Which steps must run before which: a partial order, kept transitively closed.
class Precedence {
 public:
  StepId add_step();
  /// Whether `step` can be made to run before all of `others`.
  bool can_precede(StepId step, const std::vector<StepId>& others) const;
  void precede(StepId step, const std::vector<StepId>& others);
  /// Every step, in an order that meets the constraints.
  std::vector<StepId> sorted() const;

 private:
  void inherit(StepId step, StepId successor);

  std::size_t capacity_ = 0;
  std::vector<boost::dynamic_bitset<>> not_before_;  ///< A step and all that must follow it.
  std::vector<std::vector<StepId>> predecessors_;
};

}  // namespace conformance::compiler::loops
