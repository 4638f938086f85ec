#include "program/flow/objects.h"

#include <algorithm>

#include "program/flow/errors.h"

namespace conformance {
namespace {

const std::string& text_of(const Argument& key) {
  if (!key.as<std::string>()) throw FormatLimit("a dict's key must be a string");
  return *key.as<std::string>();
}

/// With nothing that can change inside another, no collection can come to hold itself.
Object storable(Object value) {
  if (!std::holds_alternative<Argument>(value)) {
    throw FormatLimit("a collection can be put in another only when that one is made");
  }
  return value;
}

Argument flatten(const Object& object, int& budget) {
  if (--budget < 0) throw FormatLimit("a collection is too large to pass to an operator");
  if (const auto* leaf = std::get_if<Argument>(&object)) return *leaf;
  const Collection& collection = *std::get<std::shared_ptr<Collection>>(object);
  if (collection.kind == Construct::Dict) throw FormatLimit("no operator takes a dict");
  Argument::List items;
  for (const Object& item : collection.items) items.push_back(flatten(item, budget));
  return {std::move(items)};
}

}  // namespace

Object& Collection::at(const Argument& key) {
  if (kind == Construct::Dict) {
    const auto found = std::ranges::find(keys, text_of(key));
    if (found == keys.end()) throw PythonError("KeyError", text_of(key));
    return items[found - keys.begin()];
  }
  const auto* number = key.as<Scalar>();
  if (!number || number->category() > Category::Integer) {
    throw PythonError("TypeError", "indices must be integers");
  }
  const std::int64_t index = number->to_int();
  if (index < -std::ssize(items) || index >= std::ssize(items)) {
    throw PythonError("IndexError", "index out of range");
  }
  return items[index < 0 ? index + std::ssize(items) : index];
}

void Collection::assign(const Argument& key, Object value) {
  if (kind == Construct::Tuple) throw PythonError("TypeError", "a tuple cannot be assigned to");
  if (kind == Construct::Dict && std::ranges::count(keys, text_of(key)) == 0) {
    keys.push_back(text_of(key));
    items.emplace_back();
  }
  at(key) = storable(std::move(value));
}

void Collection::append(Object value) {
  if (kind != Construct::List) throw FormatLimit("only a list can be appended to");
  items.push_back(storable(std::move(value)));
}

Object Collection::element(std::size_t position) const {
  return kind == Construct::Dict ? Argument{keys[position]} : items[position];
}

Argument as_argument(const Object& object) {
  constexpr int max_items = 1024;
  int budget = max_items;
  return flatten(object, budget);
}

}  // namespace conformance
