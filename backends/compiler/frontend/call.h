#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/base.h>

#include "backends/compiler/errors.h"
#include "backends/compiler/frontend/item.h"

namespace conformance::compiler::frontend {

struct Lowering;
struct TraceState;

using Variables = std::map<std::string, Tensor, std::less<>>;

/// Thrown for a form of an operator that its lowering does not cover. The graph breaks there.
struct NotLowered : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void raise(fmt::string_view format, fmt::format_args arguments);

/// Throws ProgramError unless the condition holds.
template <typename... Arguments>
void require(bool condition, fmt::format_string<const Arguments&...> format,
             const Arguments&... arguments) {
  if (!condition) raise(format.get(), fmt::make_format_args(arguments...));
}

/// Throws NotLowered unless the condition holds.
inline void lower_only_if(bool condition, const char* otherwise) {
  if (!condition) throw NotLowered(otherwise);
}

/// The parts of `text` between separators. Empty text has none.
std::vector<std::string_view> words(std::string_view text, char separator = ' ');

/// A statement's arguments, under the names that its lowering gives them. Asking for one as
/// something that it is not throws NotLowered.
class Call {
 public:
  Call(TraceState& state, const Statement& statement, const Lowering& lowering);

  const Statement& statement() const { return statement_; }
  /// The operator's, as in `mul_`.
  std::string_view name() const { return base_name(statement_.op); }
  Scope& scope() const { return scope_; }
  Guards& guards() const { return scope_.guards; }
  Builder& builder() const { return scope_.stager.builder(); }
  /// Whether Python would call a reflected method, as for `2 / x`.
  bool is_reflected() const;

  /// Whether the argument is given, and is not None.
  bool has(std::string_view name) const { return find(name) != nullptr; }
  bool is_tensor(std::string_view name) const;
  template <typename T>
  const T* get_if(std::string_view name) const {
    return has(name) ? find(name)->as<T>() : nullptr;
  }

  Tensor tensor(std::string_view name) const;
  /// A tensor or a Python number.
  Tensor operand(std::string_view name) const;
  /// A Python number, which may be a run-time value.
  Tensor number(std::string_view name, const std::optional<Scalar>& otherwise = {}) const;
  /// A list of tensors, with a null one for each None.
  Tensors tensors(std::string_view name) const;
  /// The `out=` tensor, or a null one.
  Tensor out() const { return has("out") ? tensor("out") : Tensor(); }

  /// These make a run-time number a constant.
  Scalar scalar(std::string_view name, const std::optional<Scalar>& otherwise = {}) const;
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> otherwise = {}) const;
  /// A list, or one integer.
  Shape integers(std::string_view name) const;
  bool flag(std::string_view name, bool otherwise = false) const;
  /// These keep a run-time integer of at least 2 symbolic.
  Size size(std::string_view name, const std::optional<Size>& otherwise = {}) const;
  Sizes sizes(std::string_view name) const;
  /// A nested list's item.
  Scalar scalar(const Argument& argument) const;

  template <typename T>
  T get(std::string_view name, const T& otherwise) const {
    if (has(name) && get_if<T>(name) == nullptr) decline(name);
    return has(name) ? *get_if<T>(name) : otherwise;
  }
  const Argument& argument(std::string_view name) const;

  /// The tensors in one argument, or in all but `out`.
  Tensors operands(std::string_view name) const;
  Tensors operands() const;

  /// Applies another operator, as a composite one does in eager.
  template <typename... Items>
  Tensor operator()(std::string_view op, const Items&... items) const {
    return all(op, {Item(items)...}).front();
  }
  Tensors all(std::string_view op, const std::vector<Item>& items) const;
  /// Applies another operator to these very arguments, less `out`.
  Tensors passed_to(std::string_view op) const;
  /// An argument as it was given, to pass on.
  Item given(std::string_view name, const Item& otherwise = {}) const {
    return has(name) ? Item(argument(name)) : otherwise;
  }
  /// Runs the graph so far, for the number that a 0-dim value has in each call.
  Number read(Value value) const;
  /// Whether autograd would record an operator on these arguments.
  bool is_recorded() const;

  /// As `Lowering::saves`, which a lowering can replace for the form at hand.
  std::string_view saves;
  /// What a composite operator saves besides. That can depend on whether a step copies.
  Tensors also_saved;
  /// Set where eager's result requires a gradient, but its backward passes none on.
  bool stops_gradient = false;
  /// Set for a composite operator whose results all require a gradient if one does.
  bool shares_node = false;
  /// Set where eager resizes `out=` by itself and then copies to it, which makes it contiguous.
  bool copies_to_out = false;

 private:
  const Argument* find(std::string_view name) const;
  Tensor resolve(const Argument& argument) const;
  [[noreturn]] static void decline(std::string_view name);

  Size size(const Argument& argument, std::string_view name) const;

  TraceState& state_;
  Scope& scope_;
  const Statement& statement_;
  const Variables& variables_;
  std::map<std::string_view, const Argument*> arguments_;
};

}  // namespace conformance::compiler::frontend
