#include "program/python/content_flow.h"

#include <algorithm>
#include <array>

#include "program/enum_set.h"
#include "program/flow/combinator.h"
#include "program/flow/construct.h"

namespace conformance {
namespace {

/// What a variable can hold, or hold in a collection.
enum class Content { Number, Tensor };

/// Follows numbers through assignments, collections and helpers, on any path.
class ContentFlow {
 public:
  ContentFlow(const Block& body, PythonScope& scope) : scope_(scope) {
    for (const std::string& name : scope.scalars) contents_[name] = Content::Number;
    const std::vector<const Statement*> statements = statements_in(body);
    for (const Statement* statement : statements) {
      for (const std::string& name : statement->results) contents_[name] = {};
    }
    do {
      has_changed_ = false;
      for (const Statement* statement : statements) follow(*statement);
    } while (has_changed_);
    for (const auto& [name, contents] : contents_) {
      if (contents == Content::Number) scope.scalars.insert(name);
    }
  }

 private:
  void add(const std::string& name, EnumSet<Content> contents) {
    EnumSet<Content>& known = contents_.try_emplace(name, Content::Tensor).first->second;
    has_changed_ |= (known | contents) != known;
    known |= contents;
  }

  void flow(const Argument& source, const std::string& target, bool as_item = false) {
    if (source.as<Scalar>()) add(target, Content::Number);
    const auto* read = source.as<Variable>();
    if (read) add(target, contents_.try_emplace(read->name, Content::Tensor).first->second);
    const auto* items = source.as<Argument::List>();
    if (items) {
      for (const Argument& item : *items) store(item, target);
    }
    if (!as_item && is_collection(source)) has_changed_ |= scope_.collections.insert(target).second;
  }

  bool is_collection(const Argument& value) const {
    const auto* read = value.as<Variable>();
    return read ? scope_.collections.contains(read->name) : value.as<Argument::List>() != nullptr;
  }

  void store(const Argument& item, const std::string& collection) {
    scope_.nests_collections |= is_collection(item);
    flow(item, collection, true);
  }

  void follow_call(const Statement& call) {
    const Statement& definition = *helpers_.at(call.arguments[0].as<Variable>()->name);
    for (std::size_t index = 1; index < call.arguments.size(); ++index) {
      flow(call.arguments[index], definition.results[index]);
    }
    for (const auto& [name, value] : call.keywords) flow(value, name);
    follow_returns(definition.blocks[0], call.results);
  }

  void follow_combinator(const Statement& statement) {
    for (const std::string& result : statement.results) add(result, Content::Tensor);
    for (const Argument& helper : helpers_of(statement)) {
      if (helper.as<None>()) continue;
      for (const std::string& name : parameters_of(*helpers_.at(helper.as<Variable>()->name))) {
        add(name, Content::Tensor);
      }
    }
  }

  void follow_returns(const Block& block, const std::vector<std::string>& results) {
    for (const Statement& statement : block) {
      const Construct construct = construct_of(statement);
      if (construct == Construct::Def) continue;
      for (const Block& inner : statement.blocks) follow_returns(inner, results);
      if (construct != Construct::Return || statement.arguments.size() != results.size()) continue;
      for (std::size_t index = 0; index < results.size(); ++index) {
        flow(statement.arguments[index], results[index]);
      }
    }
  }

  void follow(const Statement& statement) {
    const std::vector<Argument>& arguments = statement.arguments;
    const std::vector<std::string>& results = statement.results;
    const Variable* first = arguments.empty() ? nullptr : arguments[0].as<Variable>();
    const Construct construct = construct_of(statement);
    switch (construct) {
      using enum Construct;
      case Construct::Operator:
        for (const std::string& result : results) {
          add(result, returns_number(statement.op) ? Content::Number : Content::Tensor);
        }
        return;
      case Let: return flow(arguments[0], results[0]);
      case Set:
      case SetItem:
      case Append:
        if (first) flow(arguments.back(), first->name);
        return;
      case Tuple:
      case List:
      case Dict:
        flow({arguments}, results[0]);
        for (const Keyword& keyword : statement.keywords) store(keyword.value, results[0]);
        return;
      case GetItem:
      case Unpack:
      case For:
        for (const std::string& result : results) flow(arguments[0], result, true);
        return;
      case Def:
        helpers_[results[0]] = &statement;
        for (const auto& [name, value] : statement.keywords) flow(value, name);
        return;
      case Construct::Call: return follow_call(statement);
      case Combine: return follow_combinator(statement);
      default:
        for (const std::string& result : results) add(result, Content::Number);
    }
  }

  PythonScope& scope_;
  std::map<std::string, EnumSet<Content>> contents_;
  std::map<std::string, const Statement*> helpers_;
  bool has_changed_ = false;
};

}  // namespace

bool returns_number(std::string_view op) {
  constexpr std::array names = {"item", "_local_scalar_dense", "equal", "allclose", "is_nonzero"};
  return std::ranges::count(names, base_name(op)) > 0;
}

void follow_contents(const Block& body, PythonScope& scope) { const ContentFlow flow(body, scope); }

}  // namespace conformance
