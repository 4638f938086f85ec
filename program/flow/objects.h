#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "program/flow/construct.h"

namespace conformance {

struct Collection;
struct Helper;

/// What a name is bound to while a function runs. An `Argument` is a constant that is no list, or
/// a machine's variable. Collections are shared, as in Python.
using Object = std::variant<Argument, std::shared_ptr<Collection>, std::shared_ptr<const Helper>>;

/// A tuple, a list or a dict. Its methods throw PythonError as Python does.
struct Collection {
  Construct kind = Construct::List;
  std::vector<Object> items;
  /// A dict has one for each item.
  std::vector<std::string> keys;

  /// The key is a number or a string.
  Object& at(const Argument& key);
  void assign(const Argument& key, Object value);
  void append(Object value);
  /// What iteration gives at a position: an item, or a dict's key.
  Object element(std::size_t position) const;
};

/// A function that `def` made.
struct Helper {
  Statement definition;
  /// One for each of the definition's keywords.
  std::vector<Object> defaults;
};

/// The object as an operator takes it. Throws FormatLimit for a dict.
Argument as_argument(const Object& object);

}  // namespace conformance
