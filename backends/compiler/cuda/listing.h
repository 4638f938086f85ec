#pragma once

#include <string>
#include <string_view>

namespace conformance::compiler::cuda {

/// Joins the kernels that are printed for several graphs into one file that nvcc takes.
class Listing {
 public:
  /// `printed` is the compiler's heading, `; PHASE`, and then a graph's kernels.
  void add(std::string_view printed);
  std::string text() const;

 private:
  std::string graphs_;
  int count_ = 0;
};

}  // namespace conformance::compiler::cuda
