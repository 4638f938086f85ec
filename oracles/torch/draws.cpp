#include "oracles/torch/draws.h"

#include <limits>

#include <ATen/CPUGeneratorImpl.h>

namespace conformance::bridge {

std::optional<std::int64_t> with_seed(std::uint64_t seed, const std::function<void()>& work) {
  auto* generator = at::detail::getDefaultCPUGenerator().get<at::CPUGeneratorImpl>();
  // What `random_()` puts in an int64.
  const auto draw = [&]() -> std::int64_t {
    return generator->random64() & std::numeric_limits<std::int64_t>::max();
  };
  generator->set_current_seed(seed);
  const std::int64_t first = draw();
  generator->set_current_seed(seed);
  work();
  const std::int64_t next = draw();
  return next == first ? std::nullopt : std::optional(next);
}

}  // namespace conformance::bridge
