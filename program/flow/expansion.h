#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "program/flow/walker.h"
#include "program/tensor.h"

namespace conformance {

/// The plain meaning of one combinator: the calls, loops and operators that it stands for.
class Expansion {
 public:
  /// Variables of the walker's machine, or numbers.
  using Values = Argument::List;

  Expansion(Walker& walker, const Statement& statement);

  /// Gives the values of the statement's results.
  Values run();

 private:
  // expansion.cpp
  Values operate(Statement statement, std::size_t results);
  Argument apply(std::string op, Values arguments, std::vector<Keyword> keywords = {});
  /// Calls the statement's first helper, or its second, which must return so many values.
  Values call(const Values& arguments, std::size_t results, std::size_t helper = 0);
  Values call_with_grad(bool grad, const Values& arguments, std::size_t results);
  TensorKind kind_of(const Argument& tensor) const;
  std::int64_t size_of(const Argument& tensor, std::int64_t axis);
  Shape sizes_of(const Argument& tensor);

  // loops.cpp
  /// For each tensor, the axis that a loop goes along, if any.
  using Axes = std::vector<std::optional<std::int64_t>>;
  /// Has `visit` turn each slice of the tensors into a row, and stacks the rows' values.
  Values sweep(const Values& tensors, const Axes& axes,
               const std::function<Values(const Values&)>& visit,
               const std::function<std::int64_t(const Argument&)>& stacking_axis);
  Values while_loop();
  Values scan();
  Values associative_scan();
  Values map();
  Values vmap();
  Argument flex_attention();

  // derivatives.cpp
  Values extension();
  Values gradients_of(const Argument& output, const Argument& cotangent, const Values& inputs);
  /// Has `derive` work on the helper's output for primals that are tracked while it does.
  Values transform(const Values& primals,
                   const std::function<Values(const Argument&, const Values&)>& derive);
  Values grad();
  Values vjp();
  Values jvp();
  Values jacobian();
  Values gradients();

  Walker& walker_;
  const Statement& statement_;
  /// What the statement passes, and how many results it has.
  Values passed_;
  std::size_t count_;
};

}  // namespace conformance
