#pragma once

#include <concepts>
#include <string_view>
#include <variant>
#include <vector>

#include "backends/compiler/frontend/tensor.h"

namespace conformance::compiler::frontend {

/// An argument that a composite operator passes to another. A null tensor is None.
struct Item {
  Item() = default;
  Item(Argument argument) : value(std::move(argument)) {}
  Item(Tensor tensor) : value(tensor) {}
  Item(Size size) : value(std::move(size)) {}
  Item(DType dtype) : value(Argument{dtype}) {}
  Item(MemoryFormat format) : value(Argument{format}) {}
  Item(const char* word) : value(Argument{word}) {}
  Item(const Scalar& number) : value(literal(number)) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Item(T number) : value(literal(number)) {}
  template <typename T>
  Item(const std::vector<T>& list) : value(std::vector<Item>(list.begin(), list.end())) {}

  std::variant<Argument, Tensor, Size, std::vector<Item>> value;
  /// Empty for a positional one.
  std::string_view name;
};

inline Item named(std::string_view name, Item item) {
  item.name = name;
  return item;
}

}  // namespace conformance::compiler::frontend
