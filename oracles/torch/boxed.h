#pragma once

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

namespace conformance::bridge {

/// False for the undefined tensor that stands in for a missing optional one.
inline bool is_tensor(const c10::IValue& value) {
  return value.isTensor() && value.toTensor().defined();
}

inline bool is_written(const c10::Argument& parameter) {
  return parameter.alias_info() && parameter.alias_info()->isWrite();
}

/// Whether the parameter takes a `kind`, optionally or not.
inline bool takes(const c10::Argument& parameter, c10::TypeKind kind) {
  const c10::Type& type = *parameter.real_type();
  return (type.kind() == c10::TypeKind::OptionalType ? type.containedType(0)->kind()
                                                     : type.kind()) == kind;
}

}  // namespace conformance::bridge
