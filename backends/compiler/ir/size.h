#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace conformance::compiler {

/// A size, stride or offset: a polynomial over symbols, which are integers bound at each call.
/// It is kept in a normal form, so `==` means "equal whatever the symbols are".
class Size {
 public:
  /// `coefficient` times the product of `symbols`, which are sorted and may repeat.
  struct Term {
    std::vector<int> symbols;
    std::int64_t coefficient = 1;

    friend auto operator<=>(const Term&, const Term&) = default;
  };

  Size(std::int64_t constant = 0) : constant_(constant) {}
  static Size symbol(int index);

  bool is_constant() const { return terms_.empty(); }
  /// The size is `constant()` plus the sum of `terms()`.
  std::int64_t constant() const { return constant_; }
  const std::vector<Term>& terms() const { return terms_; }

  std::int64_t evaluate(std::span<const std::int64_t> symbols) const;
  /// The quotient, if `divisor` divides this size as a polynomial.
  std::optional<Size> divided_by(const Size& divisor) const;

  friend Size operator+(const Size& left, const Size& right);
  friend Size operator*(const Size& left, const Size& right);
  friend Size operator-(const Size& left, const Size& right) { return left + (right * -1); }
  friend bool operator==(const Size&, const Size&) = default;

 private:
  void add(const Term& term);
  Term leading_term() const;

  std::int64_t constant_ = 0;
  std::vector<Term> terms_;
};

using Sizes = std::vector<Size>;

Size product(const Sizes& sizes);
/// The product of the sizes of `axes`: how many elements a fold along them joins into each result.
Size count_over(const Sizes& sizes, const std::vector<int>& axes);
Sizes row_major_strides(const Sizes& sizes);
std::vector<std::int64_t> evaluate(const Sizes& sizes, std::span<const std::int64_t> symbols);

/// As in `2*s0*s1+3`.
std::string format_as(const Size& size);

}  // namespace conformance::compiler
