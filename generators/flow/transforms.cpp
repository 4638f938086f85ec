#include <algorithm>

#include "generators/flow/combiner.h"

namespace conformance::flow {
namespace {

using Kind = Combiner::Kind;

constexpr Combiner::Kinds transforms = {Kind::Vmap, Kind::Derivative};

}  // namespace

const Local& Combiner::vmap(const Local& source) {
  const std::int64_t axis = loop_axis(source);
  Argument::List arguments = {source};
  Argument::List in_dims = {literal(choices().chance(0.2) ? axis - source->rank() : axis)};
  std::vector<EagerValue> rows = {slice(source, axis)};
  if (choices().chance(0.4)) {
    const bool is_batched = choices().chance(0.6);
    Shape sizes = rows[0].sizes();
    const std::int64_t other_axis = choices().between(0, std::ssize(sizes));
    if (is_batched) sizes.insert(sizes.begin() + other_axis, source->sizes()[axis]);
    const Local& other = new_input(source->dtype(), sizes);
    arguments.push_back(other);
    in_dims.push_back(is_batched ? literal(other_axis) : Argument{});
    rows.push_back(is_batched ? slice(other, other_axis) : *other.value);
  }
  std::int64_t rank = 0;
  const Argument each = helper(
      "each", rows, transforms | Kind::AutogradFunction, Setting::Batched, [&](const Locals& own) {
        const Local& result = chain(own.size() == 1 ? *own[0] : mix(*own[0], *own[1]));
        rank = result->rank();
        // A loop and a stack would copy a view, which vmap leaves one.
        return Argument::List{is_foreign(result) ? fresh(result) : result};
      });
  arguments.insert(arguments.begin(), each);
  Statement statement = make_statement(Combinator::Vmap, std::move(arguments));
  if (in_dims != Argument::List(in_dims.size(), literal(0))) {
    statement.keywords.push_back({"in_dims", {in_dims}});
  }
  if (choices().chance(0.3)) {
    statement.keywords.push_back({"out_dims", literal(choices().between(-1, rank))});
  }
  if (choices().chance(0.08)) statement.keywords.push_back({"chunk_size", literal(2)});
  return *run(statement)[0];
}

/// A real tensor without axes.
const Local& Combiner::loss(const Local& value) {
  const Local& real =
      is_complex(value->dtype()) ? apply(choices().pick({"abs", "real", "imag"}), {value}) : value;
  return real->rank() == 0 ? real : apply(choices().pick({"sum", "sum", "mean"}), {real});
}

const Local& Combiner::derivative(const Local& source) {
  using enum Combinator;
  constexpr std::int64_t largest_jacobian = 12;
  require(is_inexact(source->dtype()));
  const bool has_jacobian = is_floating(source->dtype()) && source->count() <= largest_jacobian;
  const Combinator combinator = has_jacobian && choices().chance(0.35)
                                    ? choices().pick({Jacrev, Jacfwd})
                                    : choices().pick({Grad, Grad, Vjp, Jvp});
  Argument::List arguments = {source};
  std::vector<EagerValue> primals = {*source.value};
  if (combinator < Jacrev && choices().chance(0.25)) {
    const Local& other = new_input(source->dtype(), source->sizes());
    arguments.push_back(other);
    primals.push_back(*other.value);
  }
  // Forward mode would need a formula of the function's own.
  const bool is_forward = combinator == Jvp || combinator == Jacfwd;
  EagerValue output;
  const Argument function =
      helper("function", primals, is_forward ? transforms : transforms | Kind::AutogradFunction,
             Setting::Differentiated, [&](const Locals& own) {
               const Local& value = chain(own.size() == 1 ? *own[0] : mix(*own[0], *own[1]));
               const Local& result = combinator == Grad  ? loss(value)
                                     : is_foreign(value) ? fresh(value)
                                                         : value;
               output = *result.value;
               return Argument::List{result};
             });
  arguments.insert(arguments.begin(), function);

  std::size_t results = primals.size();
  if (combinator == Vjp) {
    arguments.push_back(new_input(output.dtype(), output.sizes()));
    ++results;
  } else if (combinator == Jvp) {
    for (const EagerValue& primal : primals) {
      arguments.push_back(new_input(primal.dtype(), primal.sizes()));
    }
    results = 2;
  } else if (combinator != Grad) {
    require(output.count() <= largest_jacobian);
  }
  return *run(make_statement(combinator, std::move(arguments)), results).back();
}

/// Only an input is sure to be a node of autograd's graph, whichever parts of it get compiled.
const Local& Combiner::inner_backward(const Local& source) {
  require(body().sketch().differentiable && is_inexact(source->dtype()));
  place_ = {.is_differentiated = true};
  body().sketch().breaks_graph = true;
  const auto is_leaf = [](const Local& local) { return local.input && local->requires_grad; };
  const Local& leaf =
      is_leaf(source)
          ? source
          : body().add_input(
                Recipe{.dtype = source->dtype(), .sizes = source->sizes(), .requires_grad = true});
  const Local* value = &leaf == &source ? &source : &mix(source, leaf);
  for (bool goes_on = true; goes_on;) {
    const Local& output = chain(*value);
    const Argument::List start =
        choices().chance(0.7)
            ? Argument::List{loss(output), {}, leaf}
            : Argument::List{output, new_input(output->dtype(), output->sizes(), false), leaf};
    Statement statement = make_statement(Combinator::Gradients, start);
    const bool creates_graph = choices().chance(0.4);
    if (creates_graph) {
      statement.keywords = {{"create_graph", literal(true)}};
    } else if (choices().chance(0.5)) {
      statement.spelling = Spelling::Method;
    }
    value = run(statement)[0];
    goes_on = (*value)->requires_grad && choices().chance(0.5);
  }
  return *value;
}

}  // namespace conformance::flow
