#include "backends/compiler/lowerings/windows.h"

#include <algorithm>

#include <fmt/format.h>

namespace conformance::compiler::frontend {

Shape per_axis(const Call& call, std::string_view name, int count, std::int64_t least) {
  Shape values = call.has(name) ? call.integers(name) : Shape{least};
  if (values.size() == 1) values.resize(count, values[0]);
  require(std::ssize(values) == count && std::ranges::min(values) >= least,
          "its {} must be {} numbers of at least {}", name, count, least);
  return values;
}

Values taps_of(Guards& guards, Value value, const std::vector<Sliding>& axes, const Scalar& fill) {
  constexpr std::int64_t most_taps = 64;
  const int first = value.rank() - static_cast<int>(axes.size());
  std::int64_t count = 1;
  for (int axis = first; const Sliding& sliding : axes) {
    count *= sliding.taps;
    lower_only_if(count <= most_taps, "its window is large");
    lower_only_if(sliding.before >= 0 && sliding.after >= 0, "it crops its input");
    Sizes sizes = value.sizes();
    sizes[axis] = sizes[axis] + sliding.before + sliding.after;
    require(!guards.less(sizes[axis], sliding.reach()), "its window is longer than its input");
    value = embed(value.builder().constant({value.dtype(), sizes}, fill), value,
                  {axis++, sliding.before});
  }
  Values taps{value};
  for (int axis = first; const Sliding& sliding : axes) {
    const Size length = guards.divide(value.sizes()[axis] - sliding.reach(), sliding.stride) + 1;
    Values finer;
    for (const Value tap : taps) {
      for (std::int64_t index = 0; index < sliding.taps; ++index) {
        finer.push_back(slice(tap, {axis, index * sliding.dilation, sliding.stride}, length));
      }
    }
    taps = std::move(finer);
    ++axis;
  }
  return taps;
}

}  // namespace conformance::compiler::frontend
