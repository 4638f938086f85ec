#include "backends/compiler/frontend/guards.h"

#include <algorithm>

#include <fmt/format.h>

#include "backends/compiler/ir/builder.h"
#include "program/python/literals.h"

namespace conformance::compiler::frontend {
namespace {

/// The least value of a size, if it grows with every symbol.
std::optional<std::int64_t> lower_bound(const Size& size) {
  std::int64_t bound = size.constant();
  for (const Size::Term& term : size.terms()) {
    if (term.coefficient < 0) return std::nullopt;
    bound += term.coefficient << term.symbols.size();
  }
  return bound;
}

bool is_always_positive(const Size& size) { return lower_bound(size).value_or(0) > 0; }

/// An array's sizes, strides and offset, in one list.
Shape fields_of(const Array& array) {
  Shape fields = array.sizes;
  fields.insert(fields.end(), array.strides.begin(), array.strides.end());
  fields.push_back(array.offset);
  return fields;
}

/// What a guard asks of an array.
struct Pattern {
  Layout layout;
  bool requires_grad = false;
  Sizes fields;
  /// The fields that bind the next symbols.
  std::vector<int> binders;

  bool match(const Datum& datum, Shape& symbols) const {
    const auto* array = std::get_if<Array>(&datum);
    if (array == nullptr || array->dtype != layout.dtype || array->conj != layout.conj ||
        array->neg != layout.neg || array->requires_grad != requires_grad ||
        array->sizes.size() != layout.sizes.size()) {
      return false;
    }
    const Shape actual = fields_of(*array);
    for (const int field : binders) {
      if (actual[field] < 2) return false;
      symbols.push_back(actual[field]);
    }
    return evaluate(fields, symbols) == actual;
  }
};

}  // namespace

bool Variation::varies(Slot slot, int rank, int field, const Scalar& value) {
  std::optional<Scalar>& first = seen_.try_emplace({slot, rank, field}, value).first->second;
  if (first != value) first.reset();
  return !first;
}

void Guards::assume(const Size& difference, std::string_view relation,
                    bool (*holds)(std::int64_t)) {
  std::string text = fmt::format("{} {} 0", difference, relation);
  if (!assumed_.insert(text).second) return;
  recording_.append({ActionKind::Guard, std::move(text), [difference, holds](Frame& frame) {
                       return holds(difference.evaluate(frame.symbols));
                     }});
}

bool Guards::less(const Size& left, const Size& right) {
  if (left.is_constant() && right.is_constant()) return left.constant() < right.constant();
  const bool answer = hint(left) < hint(right);
  const Size margin = answer ? right - left : left - right + 1;
  if (!is_always_positive(margin))
    assume(margin, ">", [](std::int64_t value) { return value > 0; });
  return answer;
}

bool Guards::equal(const Size& left, const Size& right) {
  const Size difference = left - right;
  if (difference.is_constant()) return difference == 0;
  if (hint(difference) == 0) {
    assume(difference, "==", [](std::int64_t value) { return value == 0; });
    return true;
  }
  if (!is_always_positive(difference) && !is_always_positive(right - left)) {
    assume(difference, "!=", [](std::int64_t value) { return value != 0; });
  }
  return false;
}

bool Guards::equal(const Sizes& left, const Sizes& right) {
  return std::ranges::equal(left, right, [&](const Size& a, const Size& b) { return equal(a, b); });
}

void Guards::pin(const Size& size) {
  for (const Size::Term& term : size.terms()) {
    for (const int symbol : term.symbols) lessons_.pinned.insert(hint(Size::symbol(symbol)));
  }
  throw Retrace();
}

bool Guards::unify(const Size& left, const Size& right) {
  if (left != right && hint(left) == hint(right)) pin(left - right);
  return equal(left, right);
}

bool Guards::unify(const Sizes& left, const Sizes& right) {
  return std::ranges::equal(left, right, [&](const Size& a, const Size& b) { return unify(a, b); });
}

std::int64_t Guards::fix(const Size& size) {
  if (!size.is_constant()) pin(size);
  return size.constant();
}

Size Guards::divide(const Size& dividend, const Size& divisor) {
  if (auto quotient = dividend.divided_by(divisor)) return *quotient;
  return fix(dividend) / fix(divisor);
}

void Guards::admit(const Sizes& sizes) {
  for (const Size& size : sizes) {
    if (!size.is_constant() && !less(1, size)) pin(size);
  }
}

bool Guards::should_vary(bool has_varied, bool is_size) const {
  const std::optional<bool>& dynamic = recording_.options().dynamic;
  return dynamic ? *dynamic && (is_size || has_varied) : has_varied;
}

Layout Guards::observe_array(Slot slot, const std::optional<Sizes>& sizes) {
  const Array array = recording_.frame().array(slot);
  const Shape actual = fields_of(array);
  const int rank = static_cast<int>(array.sizes.size());
  Shape symbols = recording_.frame().symbols;
  Pattern pattern{.requires_grad = array.requires_grad, .fields = Sizes(actual.size())};

  const auto describe = [&](int field) -> Size {
    const std::int64_t value = actual[field];
    const bool has_varied = variation_.varies(slot, rank, field, value);
    if (value < 2 || lessons_.pinned.contains(value) || !should_vary(has_varied, field < rank)) {
      return value;
    }
    const auto symbol = static_cast<int>(std::ranges::find(symbols, value) - symbols.begin());
    if (symbol == std::ssize(symbols)) {
      symbols.push_back(value);
      pattern.binders.push_back(field);
    }
    return Size::symbol(symbol);
  };
  Sizes& fields = pattern.fields;
  for (int axis = 0; axis < rank; ++axis) fields[axis] = sizes ? (*sizes)[axis] : describe(axis);

  // A stride that spans an inner axis is written as that product, so packing needs no guard.
  Axes order = all_axes(rank);
  std::ranges::sort(order, {},
                    [&](int axis) { return std::pair(array.strides[axis], array.sizes[axis]); });
  std::map<std::int64_t, Size> spans{{0, 0}, {1, 1}};
  for (const int axis : order) {
    const auto span = spans.find(array.strides[axis]);
    fields[rank + axis] = span != spans.end() ? span->second : describe(rank + axis);
    spans.emplace(array.strides[axis] * array.sizes[axis], fields[rank + axis] * fields[axis]);
  }
  fields.back() = describe(2 * rank);

  pattern.layout = {array.dtype,
                    Sizes(fields.begin(), fields.begin() + rank),
                    Sizes(fields.begin() + rank, fields.end() - 1),
                    fields.back(),
                    array.conj,
                    array.neg};
  recording_.append(
      {ActionKind::Guard,
       fmt::format("${} is {}{}", slot, pattern.layout,
                   array.requires_grad ? " requires_grad" : ""),
       [slot, pattern](Frame& frame) { return pattern.match(frame.slots[slot], frame.symbols); }});
  return pattern.layout;
}

Number Guards::observe_number(Slot slot, bool always_varies) {
  Number number{recording_.frame().number(slot), slot};
  const Category kind = number.value.category();
  recording_.append({ActionKind::Guard, fmt::format("${} is a Python {}", slot, kind),
                     [slot, kind](Frame& frame) {
                       const auto* actual = std::get_if<Scalar>(&frame.slots[slot]);
                       return actual != nullptr && actual->category() == kind;
                     }});
  if (always_varies || should_vary(variation_.varies(slot, -1, 0, number.value), true))
    return number;
  return {fix(number)};
}

Scalar Guards::fix(const Number& number) {
  test(number, "is " + python_number(number.value),
       [value = number.value](const Scalar& actual) { return actual == value; });
  return number.value;
}

Size Guards::size_of(const Number& number) {
  const std::int64_t value = number.value.to_int();
  if (!number.slot || value < 2 || lessons_.pinned.contains(value)) return fix(number).to_int();
  const Slot slot = *number.slot;
  if (derivations_.contains(slot)) {
    const Size size = derivations_.at(slot)();
    admit({size});
    return size;
  }
  const Shape& symbols = recording_.frame().symbols;
  const auto symbol = static_cast<int>(std::ranges::find(symbols, value) - symbols.begin());
  recording_.append(
      {ActionKind::GuardNumber, fmt::format("${} is s{}", slot, symbol), [=](Frame& frame) {
         const std::int64_t actual = frame.number(slot).to_int();
         if (symbol == std::ssize(frame.symbols)) frame.symbols.push_back(actual);
         return actual >= 2 && frame.symbols[symbol] == actual;
       }});
  derive(slot, [=] { return Size::symbol(symbol); });
  return Size::symbol(symbol);
}

Number Guards::number_of(const Size& size) {
  if (size.is_constant()) return {size.constant()};
  const Slot slot = recording_.define(
      format_as(size), [size](const Frame& frame) { return Scalar(size.evaluate(frame.symbols)); });
  derive(slot, [=] { return size; });
  return {hint(size), slot};
}

bool Guards::test(const Number& number, std::string_view description,
                  const std::function<bool(const Scalar&)>& predicate) {
  const bool answer = predicate(number.value);
  if (number.slot) {
    recording_.append({ActionKind::GuardNumber,
                       fmt::format("{}${} {}", answer ? "" : "not ", *number.slot, description),
                       [slot = *number.slot, predicate, answer](Frame& frame) {
                         return predicate(frame.number(slot)) == answer;
                       }});
  }
  return answer;
}

}  // namespace conformance::compiler::frontend
