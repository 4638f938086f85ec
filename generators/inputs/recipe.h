#pragma once

#include <optional>
#include <string>
#include <utility>

#include "generators/inputs/numbers.h"
#include "generators/swarm.h"
#include "program/program.h"

namespace conformance {

struct Layout {
  enum class Kind {
    Contiguous,
    /// `axis` is innermost in memory, as channels are in a channels-last image.
    Permuted,
    /// Every other element along `axis`.
    Stepped,
    /// A window onto a tensor that is longer along `axis`.
    Narrowed,
    /// A stride of 0 along `axis`.
    Expanded,
  };

  Kind kind = Kind::Contiguous;
  std::size_t axis = 0;
  bool conj = false;
  bool neg = false;
};

/// Positions along an axis of size `bound`.
struct Indices {
  std::int64_t bound = 0;
  /// All count from the end, or none does, so that distinct numbers are distinct positions.
  bool negative = false;
  /// The axis of the index tensor along which no position repeats.
  std::optional<std::size_t> distinct_along;
};

/// How to draw an input tensor. It is kept so that later calls can draw others like it.
struct Recipe {
  DType dtype = DType::Float32;
  Shape sizes;
  Domain domain = Domain::Any;
  Texture texture = Texture::Smooth;
  Layout layout;
  bool requires_grad = false;
  std::optional<Indices> indices;
  /// Its elements, if they are not drawn.
  std::vector<double> listed;
  /// A value for one of the elements.
  std::optional<Scalar> planted;

  /// Whether other values would do as well, as they would not for indices.
  bool is_data() const { return !indices && listed.empty(); }
};

std::int64_t draw_size(const Style& style);
Shape draw_sizes(const Style& style, std::int64_t min_rank);
/// Gives one of `sizes` a length that is empty, near a vector width or large, at the style's
/// chances.
void draw_unusual_size(const Style& style, Shape& sizes);
/// At the style's chance, makes one or two of `sizes` so long that the tensor is large.
void draw_huge_sizes(const Style& style, Shape& sizes);
Layout draw_layout(const Style& style, DType dtype, const Shape& sizes);

/// Adds a tensor with a storage of its own.
const Tensor& add_drawn_tensor(Program& program, const std::string& name, const Recipe& recipe,
                               Choices& choices);

/// Adds two tensors of one dtype that view one storage, and mostly share some elements.
void add_overlapping_tensors(Program& program, const std::pair<std::string, std::string>& names,
                             const Recipe& first, const Recipe& second, Choices& choices);

}  // namespace conformance
