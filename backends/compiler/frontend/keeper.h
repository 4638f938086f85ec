#pragma once

#include <map>
#include <set>
#include <vector>

#include "backends/compiler/frontend/variant.h"

namespace conformance::compiler::frontend {

/// Keeps what a call's backward reads, and notes which later writes make that backward raise.
class Keeper {
 public:
  /// The tape has its outputs, which are those of `outputs`.
  Keeper(Scope& scope, Variant& variant, const Tensors& outputs);

  /// Chooses what to save, and adds to the call's last launch what that lacks. `results` has the
  /// position in `requests` of each output's storage.
  void request(std::vector<Request>& requests,
               const std::map<const Storage*, std::size_t>& results);

  /// Follows that launch, whose results start at `first`.
  void keep(Slot first);

 private:
  /// The storage of an argument or a result, if that is where the node is without being asked for.
  const Storage* exposure_of(NodeId node) const;
  /// Whether the caller may overwrite such a node, with no snapshot to keep it and no error.
  bool needs_copy(NodeId node) const;
  int moves(NodeId node) const;

  Scope& scope_;
  Variant& variant_;
  std::set<const Storage*> saved_by_eager_;
  std::set<const Storage*> returned_;
  std::map<const Storage*, std::size_t> results_;
  std::vector<NodeId> saved_;
  /// Their positions among the requests.
  std::map<NodeId, std::size_t> copies_;
};

}  // namespace conformance::compiler::frontend
