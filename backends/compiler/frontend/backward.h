#pragma once

#include <map>
#include <vector>

#include "backends/compiler/frontend/variant.h"

namespace conformance::compiler::frontend {

/// The forward nodes to save, so that a backward from any of the outputs can be computed.
/// `moves` is as in `JointGraph`.
std::vector<NodeId> choose_saved(const Tape& tape, const Stager& stager, const Recording& recording,
                                 const std::function<int(NodeId)>& moves);

/// Frees what the backward does not need, and notes the versions of what is watched.
void keep_for_backward(const Variant& variant, Frame& frame);

/// The gradients by the slots of their leaves. The backward is compiled when it is first needed,
/// for the cotangents that are given: taking zeros for the others would turn `0 * inf` into NaN.
std::map<Slot, Array> run_backward(Source& source, Variant& variant, Frame frame,
                                   const std::vector<const Array*>& cotangents);

}  // namespace conformance::compiler::frontend
