#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/compiler/ir/graph.h"
#include "program/statement.h"

namespace conformance::compiler::frontend {

class Guards;

/// All that eager PyTorch knows about a tensor but its data. Results get the layouts that they have
/// there, because those decide what is a view and what is a copy.
struct Layout {
  DType dtype = DType::Float32;
  Sizes sizes;
  Sizes strides;
  Size offset;
  bool conj = false;
  bool neg = false;

  int rank() const { return static_cast<int>(sizes.size()); }
  Type type() const { return {dtype, sizes}; }
  bool is_empty() const;
  /// Whether the tensor shows the conjugate or the negation of what is in memory.
  bool has_conj_or_neg() const { return conj || neg; }

  friend bool operator==(const Layout&, const Layout&) = default;
};

std::string format_as(const Layout& layout);

/// One past the last element of the storage that the layout reaches; 0 if it is empty.
Size extent(const Layout& layout);

/// The strides that pack `sizes` with the axes in `order`, from the innermost out.
Sizes packed_strides(const Sizes& sizes, const Axes& order);

/// Throws ProgramError if the format does not suit the rank. `format` is not `Preserve`.
Sizes format_strides(const Sizes& sizes, MemoryFormat format);

bool is_contiguous(Guards& guards, const Layout& layout,
                   MemoryFormat format = MemoryFormat::Contiguous);

/// The channels-last format that the strides resemble, or else `Contiguous`.
MemoryFormat suggested_format(Guards& guards, const Layout& layout);

/// The axes from the smallest stride to the largest.
Axes stride_order(Guards& guards, const Layout& layout);

/// Whether the elements fill a range of memory, each place once.
bool is_dense(Guards& guards, const Layout& layout);

/// False only if no two elements share a place.
bool may_overlap_itself(Guards& guards, const Layout& layout);

/// The strides of a copy made with `torch.preserve_format`.
Sizes preserved_strides(Guards& guards, const Layout& layout);

/// The strides of an elementwise result of `sizes`, as TensorIterator picks them.
Sizes elementwise_strides(Guards& guards, const Sizes& sizes, const std::vector<Layout>& operands);

/// The strides with which the same memory shows the tensor in new sizes, if there are any.
std::optional<Sizes> view_strides(Guards& guards, const Layout& layout, const Sizes& sizes);

}  // namespace conformance::compiler::frontend
