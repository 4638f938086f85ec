#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "backends/compiler/frontend/layout.h"
#include "backends/compiler/frontend/plan.h"

namespace conformance::compiler::frontend {

/// Which sizes and numbers have differed between the traces of one function.
class Variation {
 public:
  /// Notes a value, and says whether its place has ever held another.
  bool varies(Slot slot, int rank, int field, const Scalar& value);

 private:
  /// Empty once a second value has been seen.
  std::map<std::tuple<Slot, int, int>, std::optional<Scalar>> seen_;
};

/// What one attempt at tracing has learnt from those before it.
struct Lessons {
  /// Sizes of these values stay constants.
  std::set<std::int64_t> pinned;
  /// A run-time check failed, so each is made at its own statement, to raise from there.
  bool check_at_once = false;
};

/// Thrown to start tracing again, after adding to the lessons.
struct Retrace : std::exception {};

/// A Python number, with its value in the call being traced.
struct Number {
  Scalar value;
  /// Where later calls have it, unless it is a constant.
  std::optional<Slot> slot;
};

/// Answers questions about sizes and numbers from the call being traced, and records guards that
/// keep the answers true.
///
/// Equal values share a symbol, and a symbolic size is at least 2. Sizes that have to agree are
/// made identical, by tracing again with constants if need be. So comparing a tensor's size with 0
/// or 1, or with a size that it was unified with, needs no guard.
class Guards {
 public:
  /// The symbols are those that the recording's frame has so far.
  Guards(Recording& recording, Variation& variation, Lessons& lessons)
      : recording_(recording), variation_(variation), lessons_(lessons) {}

  std::int64_t hint(const Size& size) const { return size.evaluate(recording_.frame().symbols); }

  bool less(const Size& left, const Size& right);
  bool equal(const Size& left, const Size& right);
  bool equal(const Sizes& left, const Sizes& right);
  Size min(const Size& left, const Size& right) { return less(right, left) ? right : left; }
  Size max(const Size& left, const Size& right) { return less(left, right) ? right : left; }

  /// As `equal`, but true means identical.
  bool unify(const Size& left, const Size& right);
  bool unify(const Sizes& left, const Sizes& right);

  /// The size as a constant.
  std::int64_t fix(const Size& size);
  /// The quotient of sizes that are not negative, rounded down.
  Size divide(const Size& dividend, const Size& divisor);
  /// Keeps the rule that a symbolic size is at least 2.
  void admit(const Sizes& sizes);

  /// Guards on an array's description, and returns it. With `sizes`, those are the array's.
  Layout observe_array(Slot slot, const std::optional<Sizes>& sizes = std::nullopt);
  Number observe_number(Slot slot, bool always_varies = false);

  Scalar fix(const Number& number);
  /// A run-time integer as a size, which keeps the rule that a symbolic one is at least 2.
  Size size_of(const Number& number);
  /// The reverse: a number that later calls compute from their symbols.
  Number number_of(const Size& size);
  /// Says how the integer in a slot follows from sizes, in case it is used as one.
  void derive(Slot slot, std::function<Size()> size) { derivations_[slot] = std::move(size); }
  bool test(const Number& number, std::string_view description,
            const std::function<bool(const Scalar&)>& predicate);

 private:
  bool should_vary(bool has_varied, bool is_size) const;
  void assume(const Size& difference, std::string_view relation, bool (*holds)(std::int64_t));
  [[noreturn]] void pin(const Size& size);

  Recording& recording_;
  Variation& variation_;
  Lessons& lessons_;
  std::set<std::string> assumed_;
  std::map<Slot, std::function<Size()>> derivations_;
};

}  // namespace conformance::compiler::frontend
