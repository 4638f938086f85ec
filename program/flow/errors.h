#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace conformance {

/// What Python raises for a construct. A program can catch it.
struct PythonError : std::runtime_error {
  PythonError(std::string type, const std::string& message)
      : std::runtime_error(message), type(std::move(type)) {}

  /// One of `exception_classes`.
  std::string type;
};

/// The program does what the format gives no meaning, though Python may: it loops for too long,
/// or an integer outgrows 64 bits. Such a program is invalid, even at a step that is to raise.
struct FormatLimit : std::runtime_error {
  using std::runtime_error::runtime_error;

  /// Its `Failure::type`.
  static constexpr std::string_view type = "beyond the format";
};

}  // namespace conformance
