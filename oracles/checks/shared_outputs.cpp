#include <algorithm>

#include <fmt/format.h>

#include "oracles/checks/checks.h"
#include "oracles/envelope/lines.h"

namespace conformance::checks {
namespace {

/// Where each of the output's elements starts in its allocation, in rising order.
std::vector<std::int64_t> starts_of(const Observation& output) {
  const auto width = static_cast<std::int64_t>(size_of(output.values.dtype()));
  std::vector<std::int64_t> starts = {output.place->byte_offset};
  for (std::size_t axis = 0; axis < output.strides.size(); ++axis) {
    envelope::add_outer_axis(starts, output.values.sizes.at(axis), output.strides[axis] * width);
  }
  std::ranges::sort(starts);
  return starts;
}

/// Whether a write to one can change the other. Parts of one allocation need not be such.
bool have_a_byte_in_common(const Observation& left, const Observation& right) {
  if (left.place->allocation != right.place->allocation) return false;
  const std::vector<std::int64_t> others = starts_of(right);
  const auto own_width = static_cast<std::int64_t>(size_of(left.values.dtype()));
  const auto other_width = static_cast<std::int64_t>(size_of(right.values.dtype()));
  return std::ranges::any_of(starts_of(left), [&](std::int64_t start) {
    const auto nearest = std::ranges::upper_bound(others, start - other_width);
    return nearest != others.end() && *nearest < start + own_width;
  });
}

bool has_places(const Pair& pair) {
  return pair.eager && pair.compiled && pair.eager->place && pair.compiled->place &&
         pair.eager->values.sizes == pair.compiled->values.sizes;
}

}  // namespace

Objection check_shared_outputs(const Evidence& evidence) {
  std::vector<const Pair*> earlier;
  for (const Pair& pair : evidence.pairs) {
    if (!has_places(pair)) continue;
    for (const Pair* other : earlier) {
      const bool shares = have_a_byte_in_common(*pair.compiled, *other->compiled);
      if (shares == have_a_byte_in_common(*pair.eager, *other->eager)) continue;
      Judgement judgement = mismatch(
          Check::SharedOutputs, pair,
          fmt::format("shares {}memory with {}{}, and in eager it does{}", shares ? "" : "no ",
                      other->subject(), other->step == pair.step ? "" : " of an earlier call",
                      shares ? " not" : ""));
      judgement.discrepancy->misses_copy = shares;
      judgement.discrepancy->other = OutputOfStep{other->step, other->eager->name};
      return judgement;
    }
    earlier.push_back(&pair);
  }
  return std::nullopt;
}

}  // namespace conformance::checks
