#include "backends/variant/fold.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <ATen/Dispatch.h>

namespace conformance::variant {
namespace {

enum class Order { Shuffled, Sequential, Lanes, Blocks, Pairwise, Count };

/// Short lines are always shuffled, since the other orders would hardly differ from eager's.
Order order_for(std::size_t length) {
  return length <= 16 ? Order::Shuffled : Order(length % static_cast<std::size_t>(Order::Count));
}

template <typename Value>
Value fold_line(std::vector<Value> terms, bool multiply) {
  const Value neutral(multiply ? 1 : 0);
  const auto combine = [&](Value left, Value right) {
    return multiply ? left * right : left + right;
  };
  const auto group = [&](std::size_t groups, const auto& group_of) {
    std::vector<Value> partial(groups, neutral);
    for (std::size_t index = 0; index < terms.size(); ++index) {
      partial[group_of(index)] = combine(partial[group_of(index)], terms[index]);
    }
    terms = std::move(partial);
  };
  const auto group_neighbours = [&](std::size_t size) {
    group((terms.size() + size - 1) / size, [&](std::size_t index) { return index / size; });
  };
  switch (order_for(terms.size())) {
    case Order::Shuffled: std::ranges::shuffle(terms, std::minstd_rand(terms.size())); break;
    case Order::Lanes: group(8, [](std::size_t index) { return index % 8; }); break;
    case Order::Blocks: group_neighbours(256); break;
    case Order::Pairwise:
      while (terms.size() > 1) group_neighbours(2);
      break;
    default: break;
  }
  return std::accumulate(terms.begin(), terms.end(), neutral, combine);
}

}  // namespace

at::Tensor fold(const at::Tensor& terms, bool multiply) {
  const at::Tensor lines = terms.resolve_conj().resolve_neg().contiguous();
  const std::int64_t length = lines.size(-1);
  at::Tensor totals = lines.new_empty(lines.sizes().slice(0, lines.dim() - 1));
  AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES(lines.scalar_type(), "fold", [&] {
    for (std::int64_t line = 0; line < totals.numel(); ++line) {
      const scalar_t* first = lines.const_data_ptr<scalar_t>() + line * length;
      totals.data_ptr<scalar_t>()[line] = fold_line(std::vector(first, first + length), multiply);
    }
  });
  return totals;
}

}  // namespace conformance::variant
