#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "oracles/envelope/numbers.h"
#include "oracles/envelope/taint_mark.h"
#include "program/tensor.h"

namespace conformance::envelope {

/// The runs that go side by side: the clean one, then the jittered ones.
inline constexpr std::size_t run_count = 7;

/// For finite differences, the runs are not jittered but start this far along a line.
inline constexpr std::array<double, run_count> displacements = {
    0, 0x1p-20, -0x1p-20, 0x1p-19, -0x1p-19, 0x1p-18, -0x1p-18};

/// One tensor as eager and each of the double-precision runs have it.
struct Ensemble {
  /// A tensor that every run agrees on.
  explicit Ensemble(DenseTensor values) : eager(std::move(values)), tainted(size()) {}

  DenseTensor eager;
  /// Row-major values by run. Booleans and integers have none: such an element is either eager's in
  /// every run, or tainted.
  std::vector<Numbers> runs;
  Taints tainted;

  DType dtype() const { return eager.dtype(); }
  std::size_t size() const { return eager.data.size(); }
  const Numbers& clean() const { return runs.front(); }

  /// Gives every run eager's values.
  void copy_eager() { runs.assign(run_count, numbers_of(eager.data)); }

  /// How far the jittered runs stray from the clean one.
  double spread(std::size_t index) const {
    double widest = 0;
    for (std::size_t run = 1; run < runs.size(); ++run) {
      widest = std::max(widest, distance(runs[run][index], clean()[index]));
    }
    return widest;
  }

  bool is_jittered() const {
    return std::ranges::any_of(runs, [&](const Numbers& run) {
      return !std::ranges::equal(run, clean(),
                                 [](Number a, Number b) { return distance(a, b) == 0; });
    });
  }

  Taint first_taint() const {
    const auto found = std::ranges::find_if(tainted, &Taint::operator bool);
    return found == tainted.end() ? Taint{} : *found;
  }
  bool any_tainted() const { return static_cast<bool>(first_taint()); }
  void taint_all(Taint taint) {
    for (Taint& own : tainted) own |= taint;
  }
};

}  // namespace conformance::envelope
