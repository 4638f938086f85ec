#pragma once

#include <utility>
#include <vector>

#include "backends/compiler/ir/size.h"

namespace conformance::compiler::loops {

/// A position in `Atoms`.
using AtomId = int;

/// A coordinate or an offset in terms of loop positions: a constant plus multiples of atoms.
struct Index {
  struct Term {
    AtomId atom;
    Size coefficient;

    friend bool operator==(const Term&, const Term&) = default;
  };

  Size constant;
  /// Sorted by atom, with no zero coefficient.
  std::vector<Term> terms;

  static Index of(AtomId atom) { return {0, {{atom, 1}}}; }

  friend Index operator+(Index left, const Index& right);
  friend Index operator*(Index index, const Size& factor);
  friend bool operator==(const Index&, const Index&) = default;
};

/// One coordinate for each axis of a value.
using Point = std::vector<Index>;

/// The part of an index that is not linear. It lies in [0, extent).
struct Atom {
  enum class Kind {
    Position,   ///< The counter of one loop.
    Quotient,   ///< `dividend / divisor`. The next atom is its remainder.
    Remainder,  ///< `dividend % divisor`.
    Data,       ///< The value of `element`.
    Task,       ///< See `TaskNumber`.
  };

  Kind kind;
  Size extent;
  /// The positions that it varies with, sorted.
  std::vector<AtomId> positions;
  Index dividend;
  Size divisor;
  int element = 0;
};

/// Makes atoms, and does the arithmetic on indices that needs to know their ranges.
class Atoms {
 public:
  const Atom& operator[](AtomId id) const { return atoms_[id]; }

  AtomId position(const Size& extent);
  /// The value of an Int64 element, which is computed at `point`.
  Index data(int element, const Point& point, const Size& extent);
  Index task(const Size& extent);

  /// The dot product of `point` and `strides`. Divisions that it undoes are removed.
  Index linearize(const Point& point, const Sizes& strides) const;
  /// The point whose row-major position among `sizes` is `index`.
  Point delinearize(Index index, const Sizes& sizes);

  /// The positions that `point` varies with, sorted.
  std::vector<AtomId> positions_in(const Point& point) const;
  /// Whether every atom in `point` is a position.
  bool is_linear(const Point& point) const;

 private:
  AtomId add(Atom atom);
  /// The quotient and the remainder of an index that is never negative.
  std::pair<Index, Index> divide(const Index& index, const Size& divisor);
  std::pair<Index, Index> division_atoms(const Index& dividend, const Size& divisor);

  std::vector<Atom> atoms_;
  std::vector<AtomId> quotients_;
};

}  // namespace conformance::compiler::loops
