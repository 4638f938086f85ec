#pragma once

#include <string_view>

#include "program/statement.h"

/// What a `Walker` asks of autograd. A machine gets these as operators, which no program can name.
namespace conformance::autograd {

/// `(tensor)` gives the tensor under an identity of its own, by which a gradient can be taken.
inline constexpr std::string_view track = "autograd.track";

/// `(output, cotangent or None, [inputs], create_graph, zeros_if_unused)` gives each input's
/// gradient, and keeps the graph.
inline constexpr std::string_view differentiate = "autograd.differentiate";

/// `([tracked], [values])` ends the tracking, and gives the values. Those that required a gradient
/// for its sake alone no longer do.
inline constexpr std::string_view release = "autograd.release";

/// `([outputs], [inputs], [captured])` gives the outputs as if they had been computed from the
/// inputs. Its block is the `def` of their backward, whose captures have the values `captured`.
/// Without a block, no input may require a gradient.
inline constexpr std::string_view attach = "autograd.attach";

inline bool is_request(const Statement& statement) { return statement.op.starts_with("autograd."); }

}  // namespace conformance::autograd
