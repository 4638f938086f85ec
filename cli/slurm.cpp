#include "cli/slurm.h"

#include <fmt/format.h>

#include "cli/arguments.h"
#include "program/error.h"

namespace conformance {

Shard slurm_shard() {
  const auto variable = [](const std::string& name, std::uint64_t absent) {
    const char* text = std::getenv(name.c_str());
    try {
      return static_cast<std::int64_t>(text != nullptr ? parse_unsigned(text) : absent);
    } catch (const UserError& error) {
      throw UserError(fmt::format("{}: {}", name, error.what()));
    }
  };
  if (std::getenv("SLURM_ARRAY_TASK_ID") == nullptr) return {};
  const std::int64_t first = variable("SLURM_ARRAY_TASK_MIN", 0);
  const std::int64_t step = std::max<std::int64_t>(1, variable("SLURM_ARRAY_TASK_STEP", 1));
  const std::int64_t last = variable("SLURM_ARRAY_TASK_MAX",
                                     first + ((variable("SLURM_ARRAY_TASK_COUNT", 1) - 1) * step));
  const std::int64_t task = variable("SLURM_ARRAY_TASK_ID", 0);
  if (task < first || task > last) {
    throw UserError("SLURM_ARRAY_TASK_ID lies outside its array; give --shard I/N");
  }
  return {(task - first) / step, ((last - first) / step) + 1};
}

}  // namespace conformance
