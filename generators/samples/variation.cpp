#include "generators/samples/variation.h"

#include <algorithm>

#include "generators/body/options.h"
#include "program/error.h"

namespace conformance::samples {
namespace {

/// A step to either side. Eager may divide by a count, so one that was positive stays so.
Argument nearby_count(Choices& choices, const Scalar* old) {
  if (!old) return literal(choices.between(1, 3));
  const std::int64_t count = old->to_int();
  // The end of an axis is written as the greatest integer.
  if (count > INT32_MAX) return literal(*old);
  const std::int64_t step =
      count == 0 || count == 1 ? choices.pick({1, 1, 2}) : choices.pick({-1, 1});
  return literal(count + step);
}

Argument nearby_real(Choices& choices, const Scalar* old) {
  if (!old || old->to_double() == 0) return literal(choices.pick({0.1, 0.25, 0.5, 1.0, 2.0}));
  return literal(old->to_double() * choices.pick({0.3, 0.5, 1.5, 2.0}));
}

/// Another value for an argument, or for one item of a list.
Argument redraw(const Argument& old, const Parameter& parameter, Draft& draft, std::int64_t rank) {
  Choices& choices = draft.choices();
  const Scalar* number = old.as<Scalar>();
  switch (parameter.role) {
    case Role::Fixed: return old;
    case Role::Flag: return literal(number ? !number->to_bool() : choices.chance(0.7));
    case Role::Axis: return draft.written_axis(draft.axis(rank), rank);
    case Role::Count: return nearby_count(choices, number);
    case Role::Real: return nearby_real(choices, number);
    case Role::Number: return draft.number(category_of(draft.dtype()));
    case Role::Operand: return number ? draft.number() : old;
    case Role::DType: return draw_option(draft, {.kind = Option::Kind::AnyDType}, rank);
    case Role::Choice: return parameter.choices.empty() ? old : choices.pick(parameter.choices);
  }
  throw InternalError("not a role");
}

void vary_given(Argument& value, const Parameter& parameter, Draft& draft, std::int64_t rank) {
  auto* items = value.as<Argument::List>();
  if (!items) {
    value = redraw(value, parameter, draft, rank);
  } else if (!items->empty()) {
    Argument& item = (*items)[draft.choices().below(items->size())];
    if (parameter.role == Role::Axis && std::ssize(*items) == rank) {
      std::swap(item, (*items)[draft.choices().below(items->size())]);
    } else {
      item = redraw(item, parameter, draft, rank);
    }
  }
}

}  // namespace

void vary(Statement& statement, const Signature& signature, Draft& draft, std::int64_t rank,
          double scale) {
  for (std::size_t place = 0; place < signature.parameters.size(); ++place) {
    const Parameter& parameter = signature.parameters[place];
    if (!draft.style().happens(Chance::VaryArgument, scale)) continue;
    const auto keyword = std::ranges::find(statement.keywords, parameter.name, &Keyword::name);
    if (place < statement.arguments.size()) {
      // Whether None can give way to one number or to a list, only its sample could tell.
      Argument& value = statement.arguments[place];
      if (!value.as<None>()) vary_given(value, parameter, draft, rank);
    } else if (keyword != statement.keywords.end()) {
      vary_given(keyword->value, parameter, draft, rank);
    } else if (Argument value = redraw({}, parameter, draft, rank); !value.as<None>()) {
      if (parameter.length > 0) value = {Argument::List(parameter.length, value)};
      statement.keywords.push_back({parameter.name, std::move(value)});
    }
  }
}

}  // namespace conformance::samples
