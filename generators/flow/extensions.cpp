#include <algorithm>
#include <utility>

#include "generators/body/statements.h"
#include "generators/flow/combiner.h"

namespace conformance::flow {

/// It need not be the forward's derivative. That it is not shows whether a compiler has run it. But
/// the gradient is a factor of it, since a compiler may skip a backward or run it on zeros.
Argument Combiner::backward_for(const Local& source, const EagerValue& output) {
  return helper("backward", {output, output}, {}, {}, [&](const Locals& own) {
    const Local& gradient = *own[1];
    const Local& factor = like(gradient, chain(*choices().pick({own[0], own[1], &source})));
    return Argument::List{like(source, apply("mul", {gradient, factor}))};
  });
}

const Local& Combiner::extension(Combinator combinator, const Local& source) {
  const bool is_operator = combinator == Combinator::CustomOp;
  require(is_operator || is_inexact(source->dtype()));
  EagerValue output;
  const bool grad = std::exchange(body().modes().grad, false);
  const Argument forward = helper("forward", {*source.value}, {}, {}, [&](const Locals& own) {
    // An operator's result may not be a view of its input.
    const Local& result = is_operator ? fresh(chain(*own[0])) : chain(*own[0]);
    output = *result.value;
    return Argument::List{result};
  });
  Statement statement = make_statement(combinator, {forward, {}, source});
  const auto requires_grad = [](const Local* input) { return (*input)->requires_grad; };
  if (!is_operator || std::ranges::any_of(inputs_of(statement), requires_grad)) {
    require(is_inexact(source->dtype()));
    statement.arguments[1] = backward_for(source, output);
  }
  body().modes().grad = grad;
  if (!is_operator && (place_.is_transformed || choices().chance(0.3))) {
    statement.spelling = Spelling::Method;
  }
  return *run(statement)[0];
}

/// The operator writes to its target more than once, and reads its other argument in between. So a
/// compiler must keep both the order of the writes and whatever made that argument a copy.
const Local& Combiner::mutating_op(const Local& source) {
  const bool differentiable = std::exchange(body().sketch().differentiable, false);
  const auto is_fit = [&](const Local& local) {
    // Eager fails an assertion of its own on a target with a conj or a neg bit.
    return !local->requires_grad && body().is_writable(local) && !has_lazy_bit(local);
  };
  const Local* target = is_fit(source) ? &source : &new_input(source->dtype(), source->sizes());
  if (const Operator* view = body().style().draw_operator(Group::View);
      view && body().style().happens(Chance::WriteToView) &&
      add_statement(body(), *view, {.subject = target, .helper = true})) {
    target = &body().locals().back();
  }
  require(is_fit(*target));

  const Local* other = nullptr;
  switch (choices().below(4)) {
    case 0: other = &new_input((*target)->dtype(), (*target)->sizes()); break;
    case 1: other = &apply("clone", {*target}); break;
    default: other = &transform(*target);
  }
  require((*other)->storage != (*target)->storage && !(*other)->requires_grad);

  const bool returns = choices().chance(0.3);
  const Argument update =
      helper("update", {*other->value, *target->value}, {}, {}, [&](const Locals& own) {
        for (std::int64_t writes = choices().pick({1, 2, 2, 3}); writes > 0; --writes) {
          const Local& value = choices().chance(0.5) ? *own[0] : like(*own[1], operate(*own[0]));
          apply(choices().pick({"add_", "mul_", "sub_", "add_"}), {*own[1], value});
        }
        return returns ? Argument::List{mix(*own[0], *own[1])} : Argument::List{};
      });
  body().sketch().differentiable = differentiable;
  const Statement statement = make_statement(Combinator::CustomOp, {update, {}, *other, *target});
  require(std::ranges::none_of(inputs_of(statement), [&](const Local* input) {
    return input != target && (*input)->storage == (*target)->storage;
  }));
  run(statement, returns ? 1 : 0);
  // The write is checked by whatever next reads the target or its base.
  for (const Local& local : body().locals()) {
    if (local->storage == (*target)->storage) body().set_pending(local, true);
  }
  return *target;
}

}  // namespace conformance::flow
