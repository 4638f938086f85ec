#include "cli/slurm.h"

#include <fmt/format.h>

#include "cli/quantities.h"
#include "program/error.h"

namespace conformance {
namespace {

std::optional<std::int64_t> variable(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return std::nullopt;
  try {
    return static_cast<std::int64_t>(parse_unsigned(text));
  } catch (const UserError& error) {
    throw UserError(fmt::format("{} '{}': {}", name, text, error.what()));
  }
}

}  // namespace

Shard slurm_shard() {
  const std::optional<std::int64_t> task = variable("SLURM_ARRAY_TASK_ID");
  if (!task) return {};
  const std::optional<std::int64_t> count = variable("SLURM_ARRAY_TASK_COUNT");
  const std::int64_t first = variable("SLURM_ARRAY_TASK_MIN").value_or(0);
  std::int64_t step = std::max<std::int64_t>(1, variable("SLURM_ARRAY_TASK_STEP").value_or(1));
  const std::int64_t even_last = first + ((count.value_or(1) - 1) * step);
  const std::int64_t last = variable("SLURM_ARRAY_TASK_MAX").value_or(even_last);
  // Slurm gives one step even for `0-6:2,7`. In such an array every number gets a shard, and the
  // shards of the numbers that are no task stay idle.
  if (count ? last != even_last : (last - first) % step != 0) step = 1;
  if (*task < first || *task > last || (*task - first) % step != 0) {
    throw UserError(fmt::format(
        "SLURM_ARRAY_TASK_ID is {}, which lies outside its array, {}-{}:{}; give --shard I/N",
        *task, first, last, step));
  }
  return {(*task - first) / step, ((last - first) / step) + 1};
}

std::optional<std::int64_t> slurm_cores() { return variable("SLURM_CPUS_PER_TASK"); }

}  // namespace conformance
