#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

namespace conformance {

/// The source of every decision that the generator makes. Any sequence of answers ends in a valid
/// program or an error, never in a loop.
class Choices {
 public:
  virtual ~Choices() = default;

  /// One of 0 to `count` - 1.
  virtual std::uint64_t below(std::uint64_t count) = 0;

  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(below(high - low + 1));
  }

  /// In [0, 1).
  double fraction() { return below(resolution) / static_cast<double>(resolution); }
  /// An answer of 0 means no, so that choices which run out end in a plain program.
  bool chance(double probability) { return fraction() >= 1 - probability; }

  template <typename Items>
  const auto& pick(const Items& items) {
    return std::data(items)[below(std::size(items))];
  }
  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

  /// 0 to `count` - 1, in a random order.
  std::vector<std::int64_t> permutation(std::int64_t count) {
    std::vector<std::int64_t> order(count);
    for (std::int64_t index = 0; index < count; ++index) {
      order[index] = index;
      std::swap(order[index], order[between(0, index)]);
    }
    return order;
  }

 private:
  static constexpr std::uint64_t resolution = std::uint64_t{1} << 32;
};

/// SplitMix64, whose whole state is its seed: one is started for every case and every tensor.
class SeededChoices final : public Choices {
 public:
  explicit SeededChoices(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(scramble(scramble(seed + increment) + stream)) {}

  std::uint64_t below(std::uint64_t count) override {
    return scramble(state_ += increment) % count;
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

/// Choices that are read from bytes, such as libFuzzer's. Each takes the same number of them, so a
/// mutation does not shift the others. After the last byte every answer is 0.
class ByteChoices final : public Choices {
 public:
  static constexpr std::size_t bytes_per_choice = 2;

  explicit ByteChoices(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t below(std::uint64_t count) override {
    constexpr std::uint64_t range = std::uint64_t{1} << (8 * bytes_per_choice);
    std::uint64_t value = 0;
    for (const unsigned char byte : bytes_.substr(used_, bytes_per_choice)) {
      value = (value << 8) | byte;
      ++used_;
    }
    return count <= range ? value % count : value * (count / range);
  }

  std::size_t used() const { return used_; }

 private:
  std::string_view bytes_;
  std::size_t used_ = 0;
};

/// Items to draw from, each in proportion to its weight.
template <typename Item>
class Weighted {
 public:
  Weighted() = default;
  Weighted(std::initializer_list<std::pair<Item, double>> entries) {
    for (const auto& [item, weight] : entries) add(item, weight);
  }

  void add(Item item, double weight) {
    if (weight <= 0) return;
    ends_.push_back(weight + (empty() ? 0 : ends_.back()));
    items_.push_back(item);
  }

  bool empty() const { return items_.empty(); }
  const std::vector<Item>& items() const { return items_; }

  Item draw(Choices& choices) const {
    const auto end = std::ranges::upper_bound(ends_, choices.fraction() * ends_.back());
    return items_[end - ends_.begin()];
  }

  Weighted only(const auto& keep) const {
    Weighted kept;
    for (std::size_t index = 0; index < items_.size(); ++index) {
      const double weight = ends_[index] - (index == 0 ? 0 : ends_[index - 1]);
      if (keep(items_[index])) kept.add(items_[index], weight);
    }
    return kept;
  }

 private:
  std::vector<Item> items_;
  /// Running sums of the weights.
  std::vector<double> ends_;
};

}  // namespace conformance
