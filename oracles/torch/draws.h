#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace conformance::bridge {

/// Runs `work` with libtorch's generator seeded. Gives `StepRecord::next_draw`.
std::optional<std::int64_t> with_seed(std::uint64_t seed, const std::function<void()>& work);

}  // namespace conformance::bridge
