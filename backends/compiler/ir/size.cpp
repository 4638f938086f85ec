#include "backends/compiler/ir/size.h"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

namespace conformance::compiler {
namespace {

/// Graded order on monomials. Multiplication preserves it, which long division needs.
bool precedes(const std::vector<int>& left, const std::vector<int>& right) {
  return left.size() != right.size() ? left.size() < right.size() : left < right;
}

}  // namespace

Size Size::symbol(int index) {
  Size size;
  size.terms_.push_back({{index}, 1});
  return size;
}

void Size::add(const Term& term) {
  if (term.coefficient == 0) return;
  if (term.symbols.empty()) {
    constant_ += term.coefficient;
    return;
  }
  const auto place = std::ranges::lower_bound(terms_, term.symbols, precedes, &Term::symbols);
  if (place == terms_.end() || place->symbols != term.symbols) {
    terms_.insert(place, term);
    return;
  }
  place->coefficient += term.coefficient;
  if (place->coefficient == 0) terms_.erase(place);
}

Size::Term Size::leading_term() const {
  return is_constant() ? Term{{}, constant_} : terms_.back();
}

std::int64_t Size::evaluate(std::span<const std::int64_t> symbols) const {
  std::int64_t sum = constant_;
  for (const Term& term : terms_) {
    std::int64_t value = term.coefficient;
    for (const int symbol : term.symbols) value *= symbols[symbol];
    sum += value;
  }
  return sum;
}

std::optional<Size> Size::divided_by(const Size& divisor) const {
  const Term lead = divisor.leading_term();
  if (lead.coefficient == 0) return std::nullopt;
  Size quotient;
  for (Size rest = *this; rest != 0;) {
    const Term top = rest.leading_term();
    if (top.coefficient % lead.coefficient != 0 ||
        !std::ranges::includes(top.symbols, lead.symbols)) {
      return std::nullopt;
    }
    Term term{{}, top.coefficient / lead.coefficient};
    std::ranges::set_difference(top.symbols, lead.symbols, std::back_inserter(term.symbols));
    Size step;
    step.add(term);
    quotient.add(term);
    rest = rest - (step * divisor);
  }
  return quotient;
}

Size operator+(const Size& left, const Size& right) {
  Size sum = left;
  sum.constant_ += right.constant_;
  for (const Size::Term& term : right.terms_) sum.add(term);
  return sum;
}

Size operator*(const Size& left, const Size& right) {
  Size result = left.constant_ * right.constant_;
  for (const Size::Term& term : right.terms_) {
    result.add({term.symbols, term.coefficient * left.constant_});
  }
  for (const Size::Term& term : left.terms_) {
    result.add({term.symbols, term.coefficient * right.constant_});
    for (const Size::Term& other : right.terms_) {
      Size::Term both{{}, term.coefficient * other.coefficient};
      std::ranges::merge(term.symbols, other.symbols, std::back_inserter(both.symbols));
      result.add(both);
    }
  }
  return result;
}

Size product(const Sizes& sizes) {
  Size result = 1;
  for (const Size& size : sizes) result = result * size;
  return result;
}

Size count_over(const Sizes& sizes, const std::vector<int>& axes) {
  Size count = 1;
  for (const int axis : axes) count = count * sizes[axis];
  return count;
}

Sizes row_major_strides(const Sizes& sizes) {
  Sizes strides(sizes.size());
  Size stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (sizes[axis] != 0) stride = stride * sizes[axis];
  }
  return strides;
}

std::vector<std::int64_t> evaluate(const Sizes& sizes, std::span<const std::int64_t> symbols) {
  std::vector<std::int64_t> values;
  values.reserve(sizes.size());
  for (const Size& size : sizes) values.push_back(size.evaluate(symbols));
  return values;
}

std::string format_as(const Size& size) {
  std::string text;
  for (const Size::Term& term : size.terms()) {
    std::string factors;
    for (const int symbol : term.symbols) factors += fmt::format("*s{}", symbol);
    text += term.coefficient == 1 ? "+" + factors.substr(1)
                                  : fmt::format("{:+}{}", term.coefficient, factors);
  }
  if (size.constant() != 0 || text.empty()) text += fmt::format("{:+}", size.constant());
  return text.starts_with('+') ? text.substr(1) : text;
}

}  // namespace conformance::compiler
