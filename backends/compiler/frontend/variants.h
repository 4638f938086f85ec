#pragma once

#include <deque>
#include <memory>

#include "backends/compiler/frontend/variant.h"

namespace conformance::compiler::frontend {

/// The compiled forms of one function. Those that differ only in the way that a branch goes form a
/// tree, and a call moves from one to its continuation without repeating any work.
class Variants {
 public:
  /// Runs the call on the variant that fits it, tracing one if need be, and leaves `frame` as it is
  /// at the end.
  std::shared_ptr<Variant> run(Source& source, Frame& frame);

  int compilations() const { return compilations_; }

 private:
  /// The newest first.
  std::deque<std::shared_ptr<Variant>> roots_;
  int compilations_ = 0;
};

}  // namespace conformance::compiler::frontend
