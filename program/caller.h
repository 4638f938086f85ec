#pragma once

#include "program/program.h"

namespace conformance {

/// The switches that say what the caller of torch.compile's function does; see docs/format.md.
inline constexpr const char* modes_around_calls = "modes_around_calls";
inline constexpr const char* restart_between_calls = "restart_between_calls";
inline constexpr const char* second_process = "second_process";
inline constexpr const char* transforms_around_calls = "transforms_around_calls";
/// A tensor's name follows each of these.
inline constexpr const char* mark_dynamic = "mark_dynamic.";
inline constexpr const char* mark_static = "mark_static.";
inline constexpr const char* mark_unbacked = "mark_unbacked.";

/// Whether the program sets one of the switches that are true or false.
bool caller_does(const Program& program, const char* name);

/// Whether a function applies a transform of `torch.func` outside its helpers.
bool has_outer_transform(const Program& program);

/// Whether the caller compiles the helpers of those transforms, and not the functions.
bool compiles_helpers(const Program& program);

}  // namespace conformance
