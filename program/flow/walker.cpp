#include "program/flow/walker.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "program/flow/calculation.h"
#include "program/flow/errors.h"
#include "program/flow/expansion.h"

namespace conformance {
namespace {

bool is_value(const Argument& argument) { return argument.as<Variable>() || argument.as<Scalar>(); }

const Argument* value_in(const Object& object) {
  const auto* leaf = std::get_if<Argument>(&object);
  return leaf && is_value(*leaf) ? leaf : nullptr;
}

Collection* collection_in(const Object& object) {
  const auto* shared = std::get_if<std::shared_ptr<Collection>>(&object);
  return shared ? shared->get() : nullptr;
}

}  // namespace

void Walker::run(const Block& block) { walk(block); }
void Walker::run(const Statement& statement) { walk(statement); }

Statement Walker::resolve(Statement statement) const {
  for_each_leaf(statement, [&](Argument& argument) {
    if (argument.as<Variable>()) argument = as_argument(evaluate(argument));
  });
  return statement;
}

Argument Walker::value_of(const std::string& name) const {
  const Object object = evaluate(variable(name));
  if (const Argument* value = value_in(object)) return *value;
  throw FormatLimit(fmt::format("'{}' is neither a tensor nor a number", name));
}

bool Walker::holds_value(const std::string& name) const {
  return value_in(evaluate(variable(name))) != nullptr;
}

Object Walker::evaluate(const Argument& argument) const {
  if (const auto* items = argument.as<Argument::List>()) {
    auto list = std::make_shared<Collection>();
    for (const Argument& item : *items) list->items.push_back(evaluate(item));
    return list;
  }
  const auto* read = argument.as<Variable>();
  const auto bound = read ? bindings_.find(read->name) : bindings_.end();
  return bound == bindings_.end() ? argument : bound->second;
}

Collection& Walker::collection(const Argument& argument) const {
  // A variable keeps its collection alive.
  Collection* found = argument.as<Variable>() ? collection_in(evaluate(argument)) : nullptr;
  if (!found) throw FormatLimit("expected a variable that holds a tuple, a list or a dict");
  return *found;
}

std::string Walker::tensor(const Argument& argument) const {
  const Argument value = as_argument(evaluate(argument));
  const auto* read = value.as<Variable>();
  if (!read || !machine_.kind_of(read->name)) throw FormatLimit("expected a tensor");
  return read->name;
}

Argument Walker::constant(const Argument& argument) const {
  const Argument value = as_argument(evaluate(argument));
  const auto* read = value.as<Variable>();
  if (read && machine_.kind_of(read->name)) throw FormatLimit("expected a number, not a tensor");
  return read ? literal(machine_.number(read->name)) : value;
}

std::int64_t Walker::integer(const Argument& argument) const {
  const Argument value = constant(argument);
  const auto* number = value.as<Scalar>();
  if (!number || number->category() != Category::Integer) throw FormatLimit("expected an integer");
  return number->to_int();
}

DType Walker::dtype(const Argument& argument) const {
  const Argument value = constant(argument);
  if (!value.as<DType>()) throw FormatLimit("expected a dtype");
  return *value.as<DType>();
}

/// Of the statement's first argument.
bool Walker::truth(const Statement& statement) const {
  const Object object = evaluate(statement.arguments[0]);
  if (const Collection* items = collection_in(object)) return !items->items.empty();
  const auto& value = std::get<Argument>(object);
  if (const auto* read = value.as<Variable>()) return machine_.truth(read->name, statement);
  if (const auto* text = value.as<std::string>()) return !text->empty();
  return value.as<Scalar>() ? value.as<Scalar>()->to_bool() : !value.as<None>();
}

std::string Walker::temporary() { return fmt::format("#{}", temporaries_++); }

void Walker::define(const std::string& name, Object value) {
  const auto [bound, is_first] = bindings_.insert_or_assign(name, std::move(value));
  const Argument* leaf = value_in(bound->second);
  if (is_first && leaf) machine_.on_definition(name, *leaf);
}

void Walker::define_all(const Statement& statement, const std::vector<Object>& values) {
  if (values.size() != statement.results.size()) {
    throw PythonError("ValueError", fmt::format("{} values cannot be unpacked to {} names",
                                                values.size(), statement.results.size()));
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    define(statement.results[index], values[index]);
  }
}

void Walker::delegate(const Statement& statement,
                      const std::function<void(const Statement&)>& make) {
  Statement resolved = resolve(statement);
  for (std::string& name : resolved.results) {
    if (bindings_.contains(name)) name += fmt::format("#{}", steps_);
  }
  make(resolved);
  for (std::size_t index = 0; index < resolved.results.size(); ++index) {
    define(statement.results[index], variable(resolved.results[index]));
  }
}

void Walker::rebind(const Statement& statement) {
  const std::string& name = statement.arguments[0].as<Variable>()->name;
  const Object& object = bindings_[name] = evaluate(statement.arguments[1]);
  if (const Argument* value = value_in(object)) machine_.on_rebinding(name, *value);
}

void Walker::calculate(const Statement& statement) {
  const Calculation calculation = calculation_of(statement);
  if (calculation == Calculation::Not || calculation == Calculation::Bool) {
    // Anything has a truth, a tensor included.
    const Object operand = evaluate(statement.arguments[0]);
    const Variable* read = value_in(operand) ? value_in(operand)->as<Variable>() : nullptr;
    if (!read || machine_.kind_of(read->name)) {
      return define(statement.results[0],
                    literal(truth(statement) == (calculation == Calculation::Bool)));
    }
  }
  const std::vector<Argument> operands = resolve(statement).arguments;
  const bool compares = calculation == Calculation::Eq || calculation == Calculation::Ne;
  if (compares && std::ranges::all_of(operands, [](const Argument& operand) {
        return operand.as<DType>() || operand.as<std::string>();
      })) {
    return define(statement.results[0],
                  literal((operands[0] == operands[1]) == (calculation == Calculation::Eq)));
  }
  for (const Argument& operand : operands) {
    const auto* read = operand.as<Variable>();
    if (read ? machine_.kind_of(read->name).has_value() : !operand.as<Scalar>()) {
      throw FormatLimit(statement.op + " takes only numbers");
    }
  }
  delegate(statement, [&](const Statement& resolved) { machine_.compute(resolved); });
}

void Walker::measure(const Statement& statement) {
  const std::string name = tensor(statement.arguments[0]);
  std::optional<std::int64_t> axis;
  if (statement.arguments.size() > 1) {
    const std::int64_t rank = machine_.kind_of(name)->rank;
    axis = integer(statement.arguments[1]);
    if (*axis < -rank || *axis >= rank) throw PythonError("IndexError", "no such axis");
    if (*axis < 0) *axis += rank;
  }
  delegate(statement,
           [&](const Statement& resolved) { machine_.measure(resolved.results[0], name, axis); });
}

Object Walker::query(const Statement& statement) const {
  const TensorKind kind = *machine_.kind_of(tensor(statement.arguments[0]));
  switch (construct_of(statement)) {
    case Construct::IsComplex: return literal(is_complex(kind.dtype));
    case Construct::IsFloatingPoint: return literal(is_floating(kind.dtype));
    case Construct::Dim: return literal(kind.rank);
    default: return Argument{kind.dtype};
  }
}

Object Walker::pack(const Statement& statement) const {
  auto made = std::make_shared<Collection>(construct_of(statement));
  for (const Argument& item : statement.arguments) made->items.push_back(evaluate(item));
  for (const auto& [key, item] : statement.keywords) {
    made->keys.push_back(key);
    made->items.push_back(evaluate(item));
  }
  return made;
}

void Walker::unpack(const Statement& statement) {
  const Collection& source = collection(statement.arguments[0]);
  std::vector<Object> values(source.items.size());
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = source.element(index);
  define_all(statement, values);
}

Walker::Exit Walker::loop(const Statement& statement, const std::function<bool()>& goes_on) {
  while (goes_on()) {
    limit_steps();
    const Exit exit = walk(statement.blocks[0]);
    if (exit == Exit::Break) break;
    if (exit == Exit::Return) return exit;
  }
  return Exit::End;
}

Walker::Exit Walker::iterate(const Statement& statement) {
  const Object source = evaluate(statement.arguments[0]);
  const Collection* items = collection_in(source);
  const std::int64_t count = items ? std::ssize(items->items) : integer(statement.arguments[0]);
  std::int64_t next = 0;
  return loop(statement, [&] {
    if (items && std::ssize(items->items) != count) {
      throw FormatLimit("a collection grows while a loop goes through it");
    }
    if (next >= count) return false;
    define(statement.results[0], items ? items->element(next) : literal(next));
    ++next;
    return true;
  });
}

void Walker::define_helper(const Statement& statement) {
  auto helper = std::make_shared<Helper>(statement);
  for (const Keyword& keyword : statement.keywords) {
    helper->defaults.push_back(evaluate(keyword.value));
  }
  define(statement.results[0], std::move(helper));
}

std::shared_ptr<const Helper> Walker::helper(const Argument& argument) const {
  return std::get<std::shared_ptr<const Helper>>(evaluate(argument));
}

std::vector<Object> Walker::invoke(const Helper& helper, std::vector<Object> values) {
  limit_steps();
  for (std::size_t index = 0; index < values.size(); ++index) {
    define(helper.definition.results[index + 1], std::move(values[index]));
  }
  return walk(helper.definition.blocks[0]) == Exit::Return ? returned_ : std::vector<Object>();
}

void Walker::call(const Statement& statement) {
  const std::shared_ptr<const Helper> callee = helper(statement.arguments[0]);
  const Statement& definition = callee->definition;
  std::vector<Object> values;
  for (std::size_t index = 1; index < definition.results.size(); ++index) {
    const std::string& name = definition.results[index];
    const Argument* given =
        index < statement.arguments.size() ? &statement.arguments[index] : statement.keyword(name);
    const auto usual = std::ranges::find(definition.keywords, name, &Keyword::name);
    values.push_back(given ? evaluate(*given)
                           : callee->defaults[usual - definition.keywords.begin()]);
  }
  const std::vector<Object> returned = invoke(*callee, std::move(values));
  if (statement.results.empty()) return;
  if (returned.size() != statement.results.size()) {
    throw FormatLimit("a helper must return as many values as its call names");
  }
  define_all(statement, returned);
}

void Walker::combine(const Statement& statement) {
  const Argument::List values = Expansion(*this, statement).run();
  define_all(statement, {values.begin(), values.end()});
}

Walker::Exit Walker::enter_mode(const Statement& statement) {
  const Construct construct = construct_of(statement);
  const Modes outer = modes_;
  if (construct == Construct::Autocast) {
    const bool is_off = constant(statement.arguments[0]).as<None>() != nullptr;
    modes_.autocast = is_off ? std::nullopt : std::optional(dtype(statement.arguments[0]));
    if (!is_off && modes_.autocast != DType::BFloat16 && modes_.autocast != DType::Float16) {
      throw FormatLimit("autocast takes bfloat16, float16 or None");
    }
  } else if (construct == Construct::SetGradEnabled) {
    const Argument flag = constant(statement.arguments[0]);
    if (flag != literal(true) && flag != literal(false)) throw FormatLimit("expected a bool");
    modes_.grad = flag == literal(true);
  } else {
    modes_.grad = construct == Construct::EnableGrad;
    modes_.inference |= construct == Construct::InferenceMode;
  }
  if (statement.blocks.empty()) return Exit::End;

  const auto leave = [&] {
    // A grad mode that was set inside an autocast block outlasts it.
    modes_ = {construct == Construct::Autocast ? modes_.grad : outer.grad, outer.inference,
              outer.autocast};
  };
  try {
    const Exit exit = walk(statement.blocks[0]);
    leave();
    return exit;
  } catch (...) {
    leave();
    throw;
  }
}

Walker::Exit Walker::attempt(const Statement& statement) {
  std::optional<PythonError> pending;
  const auto guarded = [&](const Block& block) {
    pending.reset();
    try {
      return walk(block);
    } catch (const PythonError& error) {
      pending = error;
      return Exit::End;
    }
  };
  ++open_tries_;
  Exit exit = guarded(statement.blocks[0]);
  const auto* caught = statement.arguments[0].as<std::string>();
  if (pending && caught && (*caught == pending->type || *caught == exception_classes().front())) {
    exit = guarded(statement.blocks[1]);
  }
  --open_tries_;

  std::vector<Object> returned = returned_;
  // Leaving `finally` early drops whatever else was under way.
  if (const Exit last = walk(statement.blocks[2]); last != Exit::End) return last;
  if (pending) throw *std::move(pending);
  returned_ = std::move(returned);
  return exit;
}

void Walker::limit_steps() {
  if (++steps_ > max_steps) throw FormatLimit(fmt::format("a call runs over {} steps", max_steps));
}

Walker::Exit Walker::walk(const Block& block) {
  for (const Statement& statement : block) {
    if (const Exit exit = walk(statement); exit != Exit::End) return exit;
  }
  return Exit::End;
}

Walker::Exit Walker::walk(const Statement& statement) {
  ++steps_;
  const std::vector<Argument>& arguments = statement.arguments;
  const auto give = [&](Object value) { define(statement.results[0], std::move(value)); };
  switch (construct_of(statement)) {
    using enum Construct;
    case Construct::Operator:
      delegate(statement, [&](const Statement& resolved) { machine_.operate(resolved, modes_); });
      break;
    case Let: give(evaluate(arguments[0])); break;
    case Set: rebind(statement); break;
    case Calculate: calculate(statement); break;

    case IsComplex:
    case IsFloatingPoint:
    case Dim:
    case DTypeOf: give(query(statement)); break;
    case Numel:
    case Size: measure(statement); break;
    case PromoteTypes:
      give(Argument{promote_types(dtype(arguments[0]), dtype(arguments[1]))});
      break;
    case IsGradEnabled: give(literal(modes_.grad)); break;

    case Tuple:
    case List:
    case Dict: give(pack(statement)); break;
    case Len: give(literal(std::ssize(collection(arguments[0]).items))); break;
    case GetItem: give(collection(arguments[0]).at(constant(arguments[1]))); break;
    case SetItem:
      collection(arguments[0]).assign(constant(arguments[1]), evaluate(arguments[2]));
      break;
    case Append: collection(arguments[0]).append(evaluate(arguments[1])); break;
    case Unpack: unpack(statement); break;

    case If:
      if (truth(statement)) return walk(statement.blocks[0]);
      return statement.blocks.size() > 1 ? walk(statement.blocks[1]) : Exit::End;
    case For: return iterate(statement);
    case While: return loop(statement, [&] { return truth(statement); });
    case Break: return Exit::Break;
    case Continue: return Exit::Continue;
    case Def: define_helper(statement); break;
    case Construct::Call: call(statement); break;
    case Combine: combine(statement); break;
    case Return:
      returned_.clear();
      for (const Argument& value : arguments) returned_.push_back(evaluate(value));
      return Exit::Return;

    case NoGrad:
    case EnableGrad:
    case SetGradEnabled:
    case InferenceMode:
    case Autocast: return enter_mode(statement);

    case Assert:
      if (!truth(statement)) throw PythonError("AssertionError", "an assertion fails");
      break;
    case Check: {
      const Argument flag = constant(arguments[0]);
      if (flag == literal(false)) throw PythonError("RuntimeError", "a check fails");
      if (flag != literal(true)) throw FormatLimit("py.check takes a bool");
      break;
    }
    case Raise: throw PythonError(*arguments[0].as<std::string>(), "raised by the program");
    case Try: return attempt(statement);
    case GraphBreak: machine_.break_graph(statement); break;
  }
  return Exit::End;
}

}  // namespace conformance
