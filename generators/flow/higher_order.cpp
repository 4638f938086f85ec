#include <algorithm>
#include <set>
#include <utility>

#include "generators/flow/combiner.h"
#include "generators/inputs/numbers.h"

namespace conformance::flow {
namespace {

using Kind = Combiner::Kind;

/// What PyTorch can trace as a part of a subgraph.
constexpr Combiner::Kinds in_subgraph = {
    Kind::Cond,     Kind::WhileLoop,       Kind::Scan, Kind::Map, Kind::Vmap,
    Kind::CustomOp, Kind::AutogradFunction};

}  // namespace

/// No two inputs of a subgraph may share memory.
Combiner::Locals Combiner::run_subgraph(Statement statement, std::size_t results) {
  std::set<std::size_t> storages;
  for (const Local* input : inputs_of(statement))
    require(storages.insert((*input)->storage).second);
  return run(std::move(statement), results);
}

/// PyTorch's loops raise, in eager too, if they have to differentiate complex values.
const Local& Combiner::loop(const Local& source, const Local& (Combiner::*kind)(const Local&)) {
  if (!is_complex(source->dtype())) return (this->*kind)(source);
  const bool differentiable = std::exchange(body().sketch().differentiable, false);
  const Local& result = (this->*kind)(source->requires_grad ? apply("detach", {source}) : source);
  require(!result->requires_grad);
  body().sketch().differentiable = differentiable;
  return result;
}

/// What a loop carries or slices is an input of its own, even beside itself.
Combiner::Locals Combiner::run_loop(Statement statement, std::size_t results) {
  for (const Argument& helper : helpers_of(statement)) {
    for (const std::string& name : captures_of(*find_helper(body().statements(), helper))) {
      require(std::ranges::count(passed_by(statement), variable(name)) == 0);
    }
  }
  return run_subgraph(std::move(statement), results);
}

const Local& Combiner::cond(const Local& source) {
  const Local& predicate = compare(choices().chance(0.8) ? magnitude(source) : size(source));
  std::set<bool> requires_grad;
  const auto branch = [&](std::string_view stem) {
    return helper(stem, {*source.value}, in_subgraph, {}, [&](const Locals& own) {
      const Local& result = fresh(like(*own[0], chain(*own[0])));
      requires_grad.insert(result->requires_grad);
      return Argument::List{result};
    });
  };
  const Statement statement =
      make_statement(Combinator::Cond, {predicate, branch("if_true"), branch("if_false"), source});
  // The result requires a gradient if that of either branch does.
  require(requires_grad.size() == 1);
  return *run_subgraph(statement)[0];
}

const Local& Combiner::while_loop(const Local& source) {
  const Local& start = apply("contiguous", {source});
  const Argument rounds = count(start);
  const Local& counter = apply("zeros", {integer_list({})}, {{"dtype", {DType::Int64}}});
  const std::vector<EagerValue> carried = {*counter.value, *start.value};
  const Argument goes_on = helper("goes_on", carried, {}, {}, [&](const Locals& own) {
    const Local& is_early = apply("lt", {*own[0], rounds});
    if (choices().chance(0.7)) return Argument::List{is_early};
    return Argument::List{apply("logical_and", {is_early, compare(magnitude(*own[1]))})};
  });
  const Argument step = helper("step", carried, in_subgraph, {}, [&](const Locals& own) {
    const Local& next = fresh(like(*own[1], chain(*own[1])));
    require(next->requires_grad == start->requires_grad);
    return Argument::List{apply("add", {*own[0], literal(1)}), next};
  });
  const Locals results =
      run_loop(make_statement(Combinator::WhileLoop, {goes_on, step, counter, start}), 2);
  body().set_pending(*results[0], false);
  return *results[1];
}

const Local& Combiner::scan(const Local& source) {
  const std::int64_t axis = loop_axis(source);
  const EagerValue row = slice(source, axis);
  const Local& start = choices().chance(0.5) ? new_input(row.dtype(), row.sizes())
                                             : apply("zeros", {integer_list(row.sizes())},
                                                     {{"dtype", {row.dtype()}}});
  const Argument step =
      helper("step", {*start.value, row}, in_subgraph, {}, [&](const Locals& own) {
        const Local& next = fresh(like(*own[0], chain(mix(*own[0], *own[1]))));
        return Argument::List{next, fresh(choices().chance(0.5) ? operate(next) : next, {&next})};
      });
  Statement statement = make_statement(Combinator::Scan, {step, start, source});
  if (axis != 0) statement.keywords.push_back({"dim", literal(axis)});
  if (choices().chance(0.3)) statement.keywords.push_back({"reverse", literal(true)});
  return *run_loop(statement, 2)[1];
}

/// The helper must be associative, so it is one of the usual few.
const Local& Combiner::associative_scan(const Local& source) {
  const std::int64_t axis = loop_axis(source, 2);
  const Category kind = category_of(source->dtype());
  Argument::List arguments = {source};
  if (choices().chance(0.3)) arguments.push_back(new_input(source->dtype(), source->sizes()));
  const std::size_t tensors = arguments.size();
  const std::vector<EagerValue> rows(2 * tensors, slice(source, axis));
  const Argument combine = helper("combine", rows, {}, {}, [&](const Locals& own) {
    if (tensors == 2) {
      // A linear recurrence, as in state-space models.
      return Argument::List{apply("mul", {*own[0], *own[2]}),
                            apply("add", {apply("mul", {*own[2], *own[1]}), *own[3]})};
    }
    if (kind == Category::Floating && choices().chance(0.3)) {
      return Argument::List{
          apply(choices().pick({"maximum", "minimum", "logaddexp"}), {*own[0], *own[1]})};
    }
    const std::string op = choices().pick({"add", "mul"});
    const Local& plain = apply(op, {*own[0], *own[1]});
    if (choices().chance(0.4)) return Argument::List{plain};
    return Argument::List{apply(op, {plain, literal(draw_literal(body().style(), kind))})};
  });
  arguments.insert(arguments.begin(), combine);
  // Inductor has the other mode for GPUs alone.
  const std::string mode = choices().chance(0.1) ? "pointwise" : "generic";
  Statement statement = make_statement(Combinator::AssociativeScan, std::move(arguments),
                                       {{"dim", literal(axis)}, {"combine_mode", {mode}}});
  if (choices().chance(0.3)) statement.keywords.push_back({"reverse", literal(true)});
  return *run_subgraph(statement, tensors).back();
}

const Local& Combiner::map(const Local& source) {
  const std::int64_t axis = loop_axis(source);
  const Local& rows = axis == 0 ? source : apply("movedim", {source, literal(axis), literal(0)});
  const Argument each = helper("each", {slice(rows, 0)}, in_subgraph, {}, [&](const Locals& own) {
    return Argument::List{fresh(chain(*own[0]))};
  });
  return *run_loop(make_statement(Combinator::Map, {each, rows}))[0];
}

/// On a CPU it has no backward, and no complex or double dtype.
const Local& Combiner::flex_attention() {
  const DType dtype = choices().chance(0.8) ? DType::Float32 : DType::BFloat16;
  require(body().style().limits().drawable.contains(dtype));
  const auto length = [&] { return choices().pick<std::int64_t>({1, 3, 4, 8, 17, 32}); };
  const std::int64_t batch = choices().between(1, 2);
  const std::int64_t heads = choices().between(1, 3);
  const std::int64_t width = choices().pick({4, 8, 16});
  const std::int64_t keys = length();
  const Local& query = new_input(dtype, {batch, heads, length(), width}, false);
  const Local& key = new_input(dtype, {batch, heads, keys, width}, false);
  const Local& value = new_input(dtype, {batch, heads, keys, width}, false);

  const Trial position = body().preview(
      {.op = "zeros", .arguments = {integer_list({})}, .keywords = {{"dtype", {DType::Int64}}}});
  require(succeeded(position));
  std::vector<EagerValue> parameters(5, position->results.front());
  parameters[0] = *query.value;
  const Argument modify = helper("score_mod", parameters, {}, {}, [&](const Locals& own) {
    const auto number = [&] { return literal(draw_literal(body().style(), Category::Floating)); };
    const Local* score = own[0];
    for (std::int64_t changes = choices().between(1, 2); changes > 0; --changes) {
      const Local& distance = apply("sub", {*own[choices().pick({3, 3, 1, 2})], *own[4]});
      if (choices().chance(0.5)) {
        const Local& is_seen = apply(choices().pick({"ge", "lt", "ne"}),
                                     {distance, literal(choices().between(-1, 2))});
        score = &apply("where", {is_seen, *score, literal(-30.0)});
      } else {
        const Local& bias = apply("to", {apply("mul", {distance, number()}), {dtype}});
        score = &apply("add", {*score, bias});
      }
      if (choices().chance(0.3)) score = &apply("mul", {apply("tanh", {*score}), number()});
    }
    return Argument::List{*score};
  });
  Statement statement = make_statement(Combinator::FlexAttention, {modify, query, key, value});
  if (choices().chance(0.3)) statement.keywords = {{"scale", literal(choices().pick({0.1, 1.0}))}};
  return *run(statement)[0];
}

const Local& Combiner::checkpoint(const Local& source) {
  const Argument block =
      helper("block", {*source.value}, in_subgraph | Kind::Checkpoint, {},
             [&](const Locals& own) { return Argument::List{chain(operate(*own[0]))}; });
  return *run({.op = "py.checkpoint", .arguments = {block, source}})[0];
}

}  // namespace conformance::flow
