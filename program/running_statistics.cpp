#include "program/running_statistics.h"

namespace conformance {

std::vector<std::string> updated_statistics(const Statement& statement) {
  const std::vector<Argument>& arguments = statement.arguments;
  // They are the fourth and fifth arguments, and the sixth says whether this is training.
  if (arguments.size() <= 5) return {};
  const std::string_view name = base_name(statement.op);
  const bool has_flag = name == "batch_norm" || name == "native_batch_norm" ||
                        name == "_native_batch_norm_legit" || name == "instance_norm";
  const bool updates = has_flag ? arguments[5] == literal(true) : name == "_batch_norm_with_update";
  if (!updates) return {};
  return operands({.arguments = {arguments[3], arguments[4]}});
}

}  // namespace conformance
