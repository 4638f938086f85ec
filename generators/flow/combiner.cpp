#include "generators/flow/combiner.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "generators/body/statements.h"
#include "generators/inputs/geometry.h"
#include "generators/inputs/recipe.h"
#include "program/error.h"

namespace conformance::flow {
namespace {

using Kind = Combiner::Kind;

constexpr int max_depth = 3;

constexpr std::pair<Kind, Chance> chances[] = {
    {Kind::Cond, Chance::Cond},
    {Kind::WhileLoop, Chance::WhileLoop},
    {Kind::Scan, Chance::Scan},
    {Kind::AssociativeScan, Chance::AssociativeScan},
    {Kind::Map, Chance::Map},
    {Kind::FlexAttention, Chance::FlexAttention},
    {Kind::Checkpoint, Chance::Checkpoint},
    {Kind::AutogradFunction, Chance::AutogradFunction},
    {Kind::CustomOp, Chance::CustomOp},
    {Kind::MutatingOp, Chance::MutatingOp},
    {Kind::Vmap, Chance::Vmap},
    {Kind::Derivative, Chance::Derivative},
    {Kind::InnerBackward, Chance::InnerBackward},
};

bool is_data(const Local& local) {
  return !local->scalar && !local.reserved && local->dtype() != DType::Bool && local->count() > 0;
}

}  // namespace

Combiner::Combiner(Body& body) : Composer(body) {
  for (const auto& [kind, chance] : chances) place_.allowed |= kind;
}

std::optional<Kind> Combiner::draw_kind() const {
  Weighted<std::optional<Kind>> kinds;
  double total = 0;
  for (const auto& [kind, chance] : chances) {
    if (!place_.allowed.contains(kind)) continue;
    kinds.add(kind, body().style().chance_of(chance));
    total += body().style().chance_of(chance);
  }
  return total > 0 && choices().chance(total) ? kinds.draw(choices()) : std::nullopt;
}

void Combiner::add_kind(Kind kind) {
  const auto& locals = body().locals();
  const auto latest = std::find_if(locals.rbegin(), locals.rend(), is_data);
  if (kind == Kind::FlexAttention) {
    flex_attention();
  } else if (latest != locals.rend() && choices().chance(0.8)) {
    make(kind, *latest);
  } else {
    make(kind, new_input(body().style().main_dtype(), draw_sizes(body().style(), 1)));
  }
}

const Local& Combiner::make(Kind kind, const Local& source) {
  require(is_data(source));
  switch (kind) {
    case Kind::Cond: return cond(source);
    case Kind::WhileLoop: return loop(source, &Combiner::while_loop);
    case Kind::Scan: return loop(source, &Combiner::scan);
    case Kind::AssociativeScan: return associative_scan(source);
    case Kind::Map: return loop(source, &Combiner::map);
    case Kind::FlexAttention: return flex_attention();
    case Kind::Checkpoint: return checkpoint(source);
    case Kind::AutogradFunction: return extension(Combinator::AutogradFunction, source);
    case Kind::CustomOp: return extension(Combinator::CustomOp, source);
    case Kind::MutatingOp: return mutating_op(source);
    case Kind::Vmap: return vmap(source);
    case Kind::Derivative: return derivative(source);
    case Kind::InnerBackward: return inner_backward(source);
  }
  throw InternalError("not a kind of combinator");
}

Argument Combiner::helper(std::string_view stem, const std::vector<EagerValue>& parameters,
                          Kinds nested, Setting setting, const Fill& fill) {
  const Place outer = std::exchange(
      place_, {.allowed = place_.depth + 1 < max_depth ? place_.allowed & nested : Kinds{},
               .is_transformed = place_.is_transformed || setting != Setting::Plain,
               .is_differentiated = place_.is_differentiated || setting == Setting::Differentiated,
               .depth = place_.depth + 1,
               .outer_locals = body().locals().size() + parameters.size(),
               .outer_statements = body().statements().size()});
  Statement definition = make_statement(Construct::Def);
  definition.results = {body().new_name(stem)};
  definition.blocks = {block([&] {
    Locals own;
    for (const EagerValue& value : parameters) {
      own.push_back(&body().assume(definition.results.emplace_back(body().new_name("t")), value));
    }
    Argument::List returned = fill(own);
    if (!returned.empty()) add(Construct::Return, std::move(returned));
  })};
  place_ = outer;
  body().append_helper(definition);
  return variable(definition.results[0]);
}

Combiner::Locals Combiner::run(Statement statement, std::size_t results) {
  for (const Local* input : inputs_of(statement)) body().set_pending(*input, false);
  while (statement.results.size() < results) statement.results.push_back(body().new_name("t"));
  require(body().append_construct(statement));
  Locals made;
  for (const std::string& name : statement.results) made.push_back(&body().local(variable(name)));
  return made;
}

Combiner::Locals Combiner::inputs_of(const Statement& statement) const {
  std::vector<std::string> names = operands(statement);
  for (std::size_t next = 0; next < names.size(); ++next) {
    if (const Statement* definition = find_helper(body().statements(), variable(names[next]))) {
      std::ranges::move(captures_of(*definition), std::back_inserter(names));
    }
  }
  Locals inputs;
  for (const Local& local : body().locals()) {
    if (!local->scalar && std::ranges::count(names, local.name) > 0) inputs.push_back(&local);
  }
  return inputs;
}

const Local& Combiner::operate(const Local& source) {
  constexpr int attempts = 12;
  const auto suits = [&](const Operator& op) {
    return op.dtypes.contains(source->dtype()) && !op.name.ends_with('_') &&
           !op.has(Trait::BreaksGraph) && !op.has(Trait::ReadsShapeOnly) &&
           op.group != Group::Creation && op.group < Group::Foreach &&
           !(place_.is_differentiated && (op.has(Trait::NoBackward) || op.name == "detach"));
  };
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Operator& op = body().style().draw_operator();
    if (!suits(op)) continue;
    const Body::Checkpoint checkpoint = body().checkpoint();
    if (add_statement(body(), op, {.subject = &source, .helper = true})) {
      const Statement& added = body().statements().back();
      const Local& result = body().locals().back();
      if (added.results.size() == 1 && !mutates(added) && count_reads({added}, source.name) > 0 &&
          is_data(result) && is_inexact(result->dtype()) >= is_inexact(source->dtype())) {
        return result;
      }
    }
    body().roll_back(checkpoint);
  }
  throw Abandoned();
}

const Local& Combiner::chain(const Local& source) {
  const Local* latest = &source;
  for (std::int64_t links = choices().pick({1, 1, 2, 2, 3}); links > 0; --links) {
    const std::optional<Kind> kind = choices().chance(0.3) ? draw_kind() : std::nullopt;
    latest = kind ? &make(*kind, *latest) : &operate(*latest);
  }
  return *latest;
}

const Local& Combiner::mix(const Local& left, const Local& right) {
  return apply(choices().pick({"add", "mul", "mul", "sub"}), {left, right});
}

const Local& Combiner::like(const Local& model, const Local& value) {
  const Local* part = &value;
  if (is_complex(value->dtype()) && !is_complex(model->dtype())) part = &apply("abs", {*part});
  if (!broadcasts_to((*part)->sizes(), model->sizes())) part = &apply("sum", {*part});
  if ((*part)->dtype() != model->dtype()) part = &apply("to", {*part, {model->dtype()}});
  return has_type_of(*part, model) ? *part : apply("mul", {model, *part});
}

bool Combiner::is_foreign(const Local& value, const Locals& others) const {
  std::size_t position = 0;
  return std::ranges::any_of(body().locals(), [&](const Local& local) {
    const bool counts =
        position++ < place_.outer_locals || local.input || std::ranges::count(others, &local) > 0;
    return counts && local->storage == value->storage;
  });
}

bool Combiner::has_lazy_bit(const Local& tensor) {
  return std::ranges::any_of(std::array{"resolve_conj", "resolve_neg"}, [&](const char* op) {
    const Trial trial = body().preview({.op = op, .arguments = {tensor}});
    return !succeeded(trial) || trial->results[0].storage != tensor->storage;
  });
}

const Local& Combiner::fresh(const Local& value, const Locals& others) {
  // PyTorch may lay out the results of a combinator otherwise than the reference does.
  const auto recent = std::span(body().statements()).subspan(place_.outer_statements);
  if (value->strides != contiguous_strides(value->sizes()) || value->offset != 0 ||
      std::ranges::any_of(recent, is_combinator)) {
    return apply("clone", {value}, {{"memory_format", {MemoryFormat::Contiguous}}});
  }
  return is_foreign(value, others) || has_lazy_bit(value) ? apply("clone", {value}) : value;
}

const Local& Combiner::new_input(DType dtype, const Shape& sizes, bool may_require_grad) {
  const bool requires_grad = may_require_grad && body().sketch().differentiable &&
                             is_inexact(dtype) && body().style().happens(Chance::RequiresGrad);
  return body().add_input(Recipe{.dtype = dtype, .sizes = sizes, .requires_grad = requires_grad});
}

std::int64_t Combiner::loop_axis(const Local& tensor, std::int64_t least) {
  constexpr std::int64_t longest = 17;
  std::vector<std::int64_t> axes;
  for (std::int64_t axis = 0; axis < tensor->rank(); ++axis) {
    const std::int64_t length = tensor->sizes()[axis];
    if (least <= length && length <= longest) axes.push_back(axis);
  }
  require(!axes.empty());
  return choices().chance(0.5) ? choices().pick(axes) : axes.front();
}

EagerValue Combiner::slice(const Local& tensor, std::int64_t axis) {
  const Trial trial =
      body().preview({.op = "select", .arguments = {tensor, literal(axis), literal(0)}});
  require(succeeded(trial));
  return trial->results.front();
}

}  // namespace conformance::flow
