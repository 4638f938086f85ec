#pragma once

namespace conformance {

/// The switches that say what the caller of torch.compile's function does; see docs/format.md.
inline constexpr const char* modes_around_calls = "modes_around_calls";
inline constexpr const char* restart_between_calls = "restart_between_calls";
/// A tensor's name follows each of these.
inline constexpr const char* mark_dynamic = "mark_dynamic.";
inline constexpr const char* mark_static = "mark_static.";
inline constexpr const char* mark_unbacked = "mark_unbacked.";

}  // namespace conformance
