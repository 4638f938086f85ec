#include <fmt/format.h>
#include <fmt/ranges.h>

#include "oracles/checks/checks.h"

namespace conformance::checks {
namespace {

/// The first pair with both sides for which `describe` has a complaint.
Objection check_pairs(const Evidence& evidence, Check check, const auto& describe) {
  for (const Pair& pair : evidence.pairs) {
    if (!pair.eager || !pair.compiled) continue;
    if (const std::optional<std::string> complaint = describe(*pair.eager, *pair.compiled)) {
      return mismatch(check, pair, *complaint);
    }
  }
  return std::nullopt;
}

using Complaint = std::optional<std::string>;

Complaint about_dtype(const Observation& eager, const Observation& compiled) {
  if (eager.values.dtype() == compiled.values.dtype()) return std::nullopt;
  return fmt::format("has dtype {}, not {}", compiled.values.dtype(), eager.values.dtype());
}

Complaint about_shape(const Observation& eager, const Observation& compiled) {
  if (eager.values.sizes == compiled.values.sizes) return std::nullopt;
  return fmt::format("has shape {}, not {}", compiled.values.sizes, eager.values.sizes);
}

Complaint about_requires_grad(const Observation& eager, const Observation& compiled) {
  if (!eager.requires_grad || !compiled.requires_grad ||
      eager.requires_grad == compiled.requires_grad) {
    return std::nullopt;
  }
  return *eager.requires_grad ? "requires no gradient, and in eager it does"
                              : "requires a gradient, and in eager it does not";
}

/// A stride says something only if there is a second element along its axis.
Complaint about_strides(const Observation& eager, const Observation& compiled) {
  const Shape& sizes = eager.values.sizes;
  if (eager.role == Role::Gradient || sizes != compiled.values.sizes || element_count(sizes) == 0) {
    return std::nullopt;
  }
  bool same = eager.strides.size() == compiled.strides.size();
  for (std::size_t axis = 0; same && axis < eager.strides.size(); ++axis) {
    same = sizes[axis] == 1 || eager.strides[axis] == compiled.strides[axis];
  }
  if (same) return std::nullopt;
  return fmt::format("has strides {}, not {}", compiled.strides, eager.strides);
}

}  // namespace

Objection check_dtypes(const Evidence& evidence) {
  return check_pairs(evidence, Check::DType, about_dtype);
}

Objection check_shapes(const Evidence& evidence) {
  for (const Pair& pair : evidence.pairs) {
    if (pair.either().role == Role::Gradient || (pair.eager && pair.compiled)) continue;
    return mismatch(Check::Shape, pair, pair.eager ? "is missing" : "does not exist in eager");
  }
  Objection objection = check_pairs(evidence, Check::Shape, about_shape);
  if (objection && evidence.envelope.fragile(*objection->step)) {
    return inconclusive("rounding may decide a shape", objection->detail, objection->step);
  }
  return objection;
}

Objection check_requires_grad(const Evidence& evidence) {
  return check_pairs(evidence, Check::RequiresGrad, about_requires_grad);
}

Objection check_aliases(const Evidence& evidence) {
  for (const Pair& pair : evidence.pairs) {
    if (!pair.eager || !pair.compiled || pair.eager->aliases == pair.compiled->aliases ||
        pair.eager->values.sizes != pair.compiled->values.sizes) {
      continue;
    }
    Judgement judgement = mismatch(
        Check::Alias, pair,
        fmt::format("views {}, and in eager {}", pair.compiled->aliases.value_or("new memory"),
                    pair.eager->aliases.value_or("new memory")));
    judgement.discrepancy->misses_copy = !pair.eager->aliases;
    return judgement;
  }
  return std::nullopt;
}

Objection check_strides(const Evidence& evidence) {
  return check_pairs(evidence, Check::Strides, about_strides);
}

}  // namespace conformance::checks
