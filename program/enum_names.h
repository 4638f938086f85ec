#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace conformance {

/// An enum gets its external spellings by declaring, in its own namespace,
/// `constexpr auto enum_names(Enum)`, which lists them in the order of the enumerators.
template <typename Enum>
concept NamedEnum = requires(Enum value) { enum_names(value); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return enum_names(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> parse_enum(std::string_view name) {
  constexpr auto names = enum_names(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

/// Every value of the enum, in order.
template <NamedEnum Enum>
constexpr auto enumerators() {
  std::array<Enum, enum_names(Enum{}).size()> values{};
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = static_cast<Enum>(index);
  }
  return values;
}

/// Lets fmt print a named enum.
template <NamedEnum Enum>
constexpr std::string_view format_as(Enum value) {
  return name_of(value);
}

}  // namespace conformance
