#include "program/flow/expansion.h"

#include <utility>

#include <fmt/format.h>

#include "program/error.h"
#include "program/flow/combinator.h"
#include "program/flow/errors.h"

namespace conformance {

Expansion::Expansion(Walker& walker, const Statement& statement)
    : walker_(walker), statement_(statement), count_(statement.results.size()) {
  for (const Argument& argument : passed_by(statement)) {
    passed_.push_back(argument.as<None>() ? argument : variable(walker.tensor(argument)));
  }
}

Expansion::Values Expansion::run() {
  switch (combinator_of(statement_)) {
    using enum Combinator;
    case Cond: return call(passed_, count_, walker_.truth(statement_) ? 0 : 1);
    case WhileLoop: return while_loop();
    case Scan: return scan();
    case AssociativeScan: return associative_scan();
    case Map: return map();
    case FlexAttention: return {flex_attention()};
    case AutogradFunction:
    case CustomOp: return extension();
    case Vmap: return vmap();
    case Grad: return grad();
    case Vjp: return vjp();
    case Jvp: return jvp();
    case Jacrev:
    case Jacfwd: return jacobian();
    case Gradients: return gradients();
  }
  throw InternalError("not a combinator");
}

Expansion::Values Expansion::operate(Statement statement, std::size_t results) {
  Values values;
  while (values.size() < results) {
    values.push_back(variable(statement.results.emplace_back(walker_.temporary())));
  }
  walker_.machine_.operate(statement, walker_.modes_);
  return values;
}

Argument Expansion::apply(std::string op, Values arguments, std::vector<Keyword> keywords) {
  return operate({{}, std::move(op), std::move(arguments), std::move(keywords)}, 1).front();
}

Expansion::Values Expansion::call(const Values& arguments, std::size_t results,
                                  std::size_t helper) {
  const std::vector<Object> returned =
      walker_.invoke(*walker_.helper(helpers_of(statement_)[helper]),
                     std::vector<Object>(arguments.begin(), arguments.end()));
  if (returned.size() != results) {
    throw FormatLimit(fmt::format("the helper of {} must return {} tensors, not {}", statement_.op,
                                  results, returned.size()));
  }
  Values values;
  for (const Object& object : returned) {
    const Argument& value = values.emplace_back(as_argument(object));
    if (!value.as<Variable>() || !walker_.machine_.kind_of(value.as<Variable>()->name)) {
      throw FormatLimit(fmt::format("the helper of {} can return only tensors", statement_.op));
    }
  }
  return values;
}

Expansion::Values Expansion::call_with_grad(bool grad, const Values& arguments,
                                            std::size_t results) {
  bool& mode = walker_.modes_.grad;
  const bool outer = std::exchange(mode, grad);
  try {
    Values values = call(arguments, results);
    mode = outer;
    return values;
  } catch (...) {
    mode = outer;
    throw;
  }
}

TensorKind Expansion::kind_of(const Argument& tensor) const {
  return *walker_.machine_.kind_of(tensor.as<Variable>()->name);
}

std::int64_t Expansion::size_of(const Argument& tensor, std::int64_t axis) {
  const std::int64_t rank = kind_of(tensor).rank;
  if (axis < -rank || axis >= rank) {
    throw FormatLimit(fmt::format("{} needs an axis {} that a tensor lacks", statement_.op, axis));
  }
  const std::string size = walker_.temporary();
  walker_.machine_.measure(size, tensor.as<Variable>()->name, axis < 0 ? axis + rank : axis);
  return walker_.machine_.number(size).to_int();
}

Shape Expansion::sizes_of(const Argument& tensor) {
  Shape sizes;
  while (std::ssize(sizes) < kind_of(tensor).rank) {
    sizes.push_back(size_of(tensor, std::ssize(sizes)));
  }
  return sizes;
}

}  // namespace conformance
