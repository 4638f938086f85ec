#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "backends/compiler/runtime/signals.h"

/// Moves a group of signals between memory and vectors, of which each signal has one lane. All of
/// it is inlined, so that it is compiled for the instructions of its caller.
namespace conformance::compiler::runtime {

template <typename Real>
class Lanes {
 public:
  static constexpr int width = 64 / sizeof(Real);
  using Vector [[gnu::vector_size(64)]] = Real;

  /// For the signals from `first` on.
  Lanes(const Signals<Real>& signals, std::int64_t first)
      : signals_(signals),
        count_(static_cast<int>(std::min<std::int64_t>(width, signals.count - first))),
        has_next_(first + (2 * width) <= signals.count) {
    for (int lane = 0; lane < count_; ++lane) {
      const bool continues = lane > 0 && (first + lane) % signals.inner != 0;
      if (!continues) runs_[run_count_++] = {signals.at(first + lane, 0), lane, 0};
      ++runs_[run_count_ - 1].lanes;
    }
  }

  /// Each position takes one vector if it is real, and two if it is complex.
  [[gnu::always_inline]] void load(Vector* vectors) const { move<true>(vectors); }
  [[gnu::always_inline]] void store(Vector* vectors) const { move<false>(vectors); }

 private:
  /// Signals that lie side by side.
  struct Run {
    Real* start;
    int first_lane;
    int lanes;
  };

  template <bool Loads>
  [[gnu::always_inline]] static void copy(void* vectors, Real* memory, std::int64_t count) {
    std::memcpy(Loads ? vectors : memory, Loads ? memory : vectors, count * sizeof(Real));
  }

  /// Interleaves two vectors, or with `Undoes` takes their even and their odd elements.
  template <bool Undoes>
  [[gnu::always_inline]] static void zip(const Vector& x, const Vector& y, Vector& low,
                                         Vector& high) {
    [&]<int... Lane>(std::integer_sequence<int, Lane...>) __attribute__((always_inline)) {
      const Vector first =
          __builtin_shufflevector(x, y, (Undoes ? 2 * Lane : (Lane / 2) + (Lane % 2 * width))...);
      high = __builtin_shufflevector(
          x, y, (Undoes ? (2 * Lane) + 1 : ((Lane + width) / 2) + (Lane % 2 * width))...);
      low = first;
    }(std::make_integer_sequence<int, width>());
  }

  [[gnu::always_inline]] static void transpose(Vector* tile) {
#pragma unroll
    for (int round = 1; round < width; round *= 2) {
      Vector zipped[width];
#pragma unroll
      for (int row = 0; row < width / 2; ++row) {
        zip<false>(tile[row], tile[row + (width / 2)], zipped[2 * row], zipped[(2 * row) + 1]);
      }
#pragma unroll
      for (int row = 0; row < width; ++row) tile[row] = zipped[row];
    }
  }

  template <bool Loads>
  [[gnu::always_inline]] void move(Vector* vectors) const {
    signals_.inner == 1 ? move_rows<Loads>(vectors) : move_columns<Loads>(vectors);
  }

  template <bool Loads>
  [[gnu::always_inline]] void move_rows(Vector* vectors) const {
    const std::int64_t reals = signals_.used * signals_.parts;
    std::int64_t done = 0;
    for (; done + width <= reals; done += width) {
      Vector tile[width];
#pragma unroll
      for (int lane = 0; lane < width; ++lane) {
        tile[lane] = Loads ? Vector{} : vectors[done + lane];
        if (Loads && lane < count_) copy<true>(&tile[lane], runs_[lane].start + done, width);
      }
      // So many rows at once are more than the processor follows by itself.
      for (int lane = 0; lane < count_ && has_next_; ++lane) {
        __builtin_prefetch(runs_[lane].start + done + (width * signals_.length * signals_.parts),
                           Loads ? 0 : 1);
      }
      transpose(tile);
#pragma unroll
      for (int lane = 0; lane < width; ++lane) {
        if (Loads) vectors[done + lane] = tile[lane];
        if (!Loads && lane < count_) copy<false>(&tile[lane], runs_[lane].start + done, width);
      }
    }
    for (; done < reals; ++done) {
      if (Loads) vectors[done] = Vector{};
      for (int lane = 0; lane < count_; ++lane) {
        copy<Loads>(reinterpret_cast<Real*>(&vectors[done]) + lane, runs_[lane].start + done, 1);
      }
    }
  }

  template <bool Loads>
  [[gnu::always_inline]] void move_columns(Vector* vectors) const {
    constexpr int lookahead = 8;
    const int parts = signals_.parts;
    const std::int64_t stride = parts * signals_.inner;
    for (std::int64_t position = 0; position < signals_.used; ++position, vectors += parts) {
      if (!Loads && parts == 2) zip<false>(vectors[0], vectors[1], vectors[0], vectors[1]);
      for (int part = 0; part < parts; ++part) {
        if (runs_[0].lanes < width) {
          if (Loads) vectors[part] = Vector{};
          continue;
        }
        Real* memory = runs_[0].start + (position * stride) + (part * width);
        if (position + lookahead < signals_.used)
          __builtin_prefetch(memory + (lookahead * stride), Loads ? 0 : 1);
        copy<Loads>(&vectors[part], memory, width);
      }
      for (int run = 0; runs_[0].lanes < width && run < run_count_; ++run) {
        const auto& [start, first_lane, lanes] = runs_[run];
        copy<Loads>(reinterpret_cast<Real*>(vectors) + (first_lane * parts),
                    start + (position * stride), lanes * parts);
      }
      if (Loads && parts == 2) zip<true>(vectors[0], vectors[1], vectors[0], vectors[1]);
    }
  }

  const Signals<Real>& signals_;
  int count_;
  bool has_next_;
  int run_count_ = 0;
  std::array<Run, width> runs_{};
};

}  // namespace conformance::compiler::runtime
