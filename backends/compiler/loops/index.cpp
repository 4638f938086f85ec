#include "backends/compiler/loops/index.h"

#include <algorithm>
#include <optional>

#include "backends/compiler/loops/sizes.h"

namespace conformance::compiler::loops {
namespace {

/// The values of an index lie in [first, end).
struct Range {
  Size first;
  Size end;
};

std::optional<Range> range_of(const Index& index, const Atoms& atoms) {
  Range range{index.constant, index.constant + 1};
  for (const auto& [atom, coefficient] : index.terms) {
    const Size reach = coefficient * (atoms[atom].extent - 1);
    if (is_nonnegative(coefficient)) {
      range.end = range.end + reach;
    } else if (is_nonnegative(coefficient * -1)) {
      range.first = range.first + reach;
    } else {
      return std::nullopt;
    }
  }
  return range;
}

/// No less than `end / divisor` rounded up.
Size quotient_extent(const Size& end, const Size& divisor) {
  if (end.is_constant() && divisor.is_constant()) {
    return (end.constant() + divisor.constant() - 1) / divisor.constant();
  }
  return end.divided_by(divisor).value_or(end);
}

}  // namespace

Index operator+(Index left, const Index& right) {
  left.constant = left.constant + right.constant;
  for (const Index::Term& term : right.terms) {
    const auto place = std::ranges::lower_bound(left.terms, term.atom, {}, &Index::Term::atom);
    if (place == left.terms.end() || place->atom != term.atom) {
      left.terms.insert(place, term);
      continue;
    }
    place->coefficient = place->coefficient + term.coefficient;
    if (place->coefficient == 0) left.terms.erase(place);
  }
  return left;
}

Index operator*(Index index, const Size& factor) {
  if (factor == 0) return {};
  index.constant = index.constant * factor;
  for (Index::Term& term : index.terms) term.coefficient = term.coefficient * factor;
  return index;
}

AtomId Atoms::add(Atom atom) {
  atoms_.push_back(std::move(atom));
  return static_cast<AtomId>(atoms_.size()) - 1;
}

AtomId Atoms::position(const Size& extent) {
  return add({Atom::Kind::Position, extent, {static_cast<AtomId>(atoms_.size())}});
}

Index Atoms::data(int element, const Point& point, const Size& extent) {
  return Index::of(add({.kind = Atom::Kind::Data,
                        .extent = extent,
                        .positions = positions_in(point),
                        .element = element}));
}

Index Atoms::task(const Size& extent) { return Index::of(add({Atom::Kind::Task, extent})); }

Index Atoms::linearize(const Point& point, const Sizes& strides) const {
  Index sum;
  for (std::size_t axis = 0; axis < point.size(); ++axis) sum = sum + point[axis] * strides[axis];

  // c d (x / d) + c (x % d) = c x. The atoms of x come earlier, and may join up in their turn.
  for (std::size_t next = 1; next < sum.terms.size(); ++next) {
    const Index::Term high = sum.terms[next - 1];
    const Index::Term low = sum.terms[next];
    const Atom& quotient = atoms_[high.atom];
    if (quotient.kind == Atom::Kind::Quotient && low.atom == high.atom + 1 &&
        high.coefficient == low.coefficient * quotient.divisor) {
      sum.terms.erase(sum.terms.begin() + next - 1, sum.terms.begin() + next + 1);
      sum = sum + quotient.dividend * low.coefficient;
      next = 0;
    }
  }
  return sum;
}

Point Atoms::delinearize(Index index, const Sizes& sizes) {
  Point point(sizes.size());
  const auto is_long = [](const Size& size) { return size != 1; };
  const std::size_t outermost = std::ranges::find_if(sizes, is_long) - sizes.begin();
  if (outermost == sizes.size()) return point;
  for (std::size_t axis = sizes.size() - 1; axis > outermost; --axis) {
    if (is_long(sizes[axis])) std::tie(index, point[axis]) = divide(index, sizes[axis]);
  }
  point[outermost] = std::move(index);
  return point;
}

std::pair<Index, Index> Atoms::divide(const Index& index, const Size& divisor) {
  // index = whole * divisor + rest
  Index whole;
  Index rest;
  if (index.constant.is_constant() && divisor.is_constant()) {
    whole.constant = index.constant.constant() / divisor.constant();
  } else {
    whole.constant = index.constant.divided_by(divisor).value_or(0);
  }
  rest.constant = index.constant - (whole.constant * divisor);
  for (const Index::Term& term : index.terms) {
    if (const std::optional<Size> multiple = term.coefficient.divided_by(divisor)) {
      whole.terms.push_back({term.atom, *multiple});
    } else {
      rest.terms.push_back(term);
    }
  }

  // Division truncates, so the whole part may be taken out only if the rest isn't negative.
  const std::optional<Range> range = range_of(rest, *this);
  if (!range || !is_nonnegative(range->first)) return division_atoms(index, divisor);
  if (is_nonnegative(divisor - range->end)) return {whole, rest};
  auto [quotient, remainder] = division_atoms(rest, divisor);
  return {whole + quotient, remainder};
}

std::pair<Index, Index> Atoms::division_atoms(const Index& dividend, const Size& divisor) {
  auto known = std::ranges::find_if(quotients_, [&](AtomId id) {
    return atoms_[id].divisor == divisor && atoms_[id].dividend == dividend;
  });
  if (known == quotients_.end()) {
    constexpr std::int64_t unbounded = std::int64_t{1} << 48;
    const std::optional<Range> range = range_of(dividend, *this);
    const Size extent = range ? quotient_extent(range->end, divisor) : unbounded;
    const std::vector<AtomId> positions = positions_in({dividend});
    known =
        quotients_.insert(known, add({Atom::Kind::Quotient, extent, positions, dividend, divisor}));
    add({Atom::Kind::Remainder, divisor, positions, dividend, divisor});
  }
  return {Index::of(*known), Index::of(*known + 1)};
}

std::vector<AtomId> Atoms::positions_in(const Point& point) const {
  std::vector<AtomId> positions;
  for (const Index& index : point) {
    for (const Index::Term& term : index.terms) {
      const std::vector<AtomId>& more = atoms_[term.atom].positions;
      positions.insert(positions.end(), more.begin(), more.end());
    }
  }
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

bool Atoms::is_linear(const Point& point) const {
  return std::ranges::all_of(point, [&](const Index& index) {
    return std::ranges::all_of(index.terms, [&](const Index::Term& term) {
      return atoms_[term.atom].kind == Atom::Kind::Position;
    });
  });
}

}  // namespace conformance::compiler::loops
