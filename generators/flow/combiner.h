#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "generators/flow/composer.h"
#include "program/enum_set.h"
#include "program/flow/combinator.h"

namespace conformance::flow {

/// Writes combinators and their helpers. Each kind makes a tensor from a `source`, so a helper's
/// body can be a chain of operators and of further kinds.
class Combiner : Composer {
 public:
  enum class Kind {
    Cond,
    WhileLoop,
    Scan,
    AssociativeScan,
    Map,
    FlexAttention,
    Checkpoint,
    AutogradFunction,
    CustomOp,
    MutatingOp,
    Vmap,
    Derivative,
    InnerBackward,
  };
  using Kinds = EnumSet<Kind>;

  explicit Combiner(Body& body);

  /// At the style's chances, one of the kinds that may stand here.
  std::optional<Kind> draw_kind() const;
  /// Appends one to the function itself. Throws Abandoned.
  void add_kind(Kind kind);

 private:
  using Locals = std::vector<const Local*>;
  using Fill = std::function<Argument::List(const Locals& parameters)>;

  /// What a helper's statements must allow for.
  enum class Setting { Plain, Batched, Differentiated };

  /// Where the next statement goes.
  struct Place {
    Kinds allowed;
    bool is_transformed = false;
    bool is_differentiated = false;
    int depth = 0;
    /// So many of the first locals were defined outside the helper, or are its parameters.
    std::size_t outer_locals = 0;
    std::size_t outer_statements = 0;
  };

  // combiner.cpp
  const Local& make(Kind kind, const Local& source);
  /// Defines a helper, with a parameter like each value. It may hold the kinds in `nested`.
  Argument helper(std::string_view stem, const std::vector<EagerValue>& parameters, Kinds nested,
                  Setting setting, const Fill& fill);
  /// Appends and runs the statement, and gives its results.
  Locals run(Statement statement, std::size_t results = 1);
  const Local& operate(const Local& source);
  const Local& chain(const Local& source);
  /// The sum or the product of two tensors.
  const Local& mix(const Local& left, const Local& right);
  /// A tensor with the dtype and sizes of `model`, which depends on `value` and is 0 if that is.
  const Local& like(const Local& model, const Local& value);
  /// Whether the value shares memory with what the helper was given, or with one of `others`.
  bool is_foreign(const Local& value, const Locals& others = {}) const;
  bool has_lazy_bit(const Local& tensor);
  /// The value or a copy of it, contiguous and in memory of its own.
  const Local& fresh(const Local& value, const Locals& others = {});
  const Local& new_input(DType dtype, const Shape& sizes, bool may_require_grad = true);
  /// One of the tensor's axes, short enough to loop along.
  std::int64_t loop_axis(const Local& tensor, std::int64_t least = 1);
  EagerValue slice(const Local& tensor, std::int64_t axis);
  /// The tensors that a statement passes, and those that its helpers capture.
  Locals inputs_of(const Statement& statement) const;

  // higher_order.cpp
  Locals run_subgraph(Statement statement, std::size_t results = 1);
  Locals run_loop(Statement statement, std::size_t results = 1);
  const Local& loop(const Local& source, const Local& (Combiner::*kind)(const Local&));
  const Local& cond(const Local& source);
  const Local& while_loop(const Local& source);
  const Local& scan(const Local& source);
  const Local& associative_scan(const Local& source);
  const Local& map(const Local& source);
  const Local& flex_attention();
  const Local& checkpoint(const Local& source);

  // extensions.cpp
  Argument backward_for(const Local& source, const EagerValue& output);
  const Local& extension(Combinator combinator, const Local& source);
  const Local& mutating_op(const Local& source);

  // transforms.cpp
  const Local& vmap(const Local& source);
  const Local& loss(const Local& value);
  const Local& derivative(const Local& source);
  const Local& inner_backward(const Local& source);

  Place place_;
};

}  // namespace conformance::flow
