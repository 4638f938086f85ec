#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "program/dtype.h"
#include "program/enum_set.h"
#include "program/kernel_traits.h"

namespace conformance {

using DTypes = EnumSet<DType>;

inline constexpr DTypes every_dtype = [] {
  DTypes dtypes;
  for (const DType dtype : all_dtypes) dtypes |= dtype;
  return dtypes;
}();

/// The catalogue's sections. Profiles and flags name them as `@reduction`. Those up to `Conversion`
/// are elementwise.
enum class Group {
  Arithmetic,
  Elementary,
  Special,
  Activation,
  Comparison,
  Bitwise,
  Conversion,
  Creation,
  View,
  Shape,
  Indexing,
  Reduction,
  Product,
  Linalg,
  Fourier,
  Neural,
  Foreach,
  Random,
  Other,
  /// The rest are groups of `compositions()`: functions that are written in Python, the modules of
  /// `torch.nn`, the steps of `torch.optim`, and what Inductor's pattern matcher looks for.
  Composed,
  Layer,
  Optimizer,
  Pattern,
};

constexpr auto enum_names(Group /*tag*/) {
  return std::array{"arithmetic", "elementary", "special", "activation", "comparison", "bitwise",
                    "conversion", "creation",   "view",    "shape",      "indexing",   "reduction",
                    "product",    "linalg",     "fourier", "neural",     "foreach",    "random",
                    "other",      "composed",   "layer",   "optimizer",  "pattern"};
}

/// Operators whose leading arguments are chosen in the same way. Their options follow.
enum class Family {
  Nullary,
  Unary,
  Binary,
  Ternary,
  Lerp,
  Where,
  Clamp,
  MaskedFill,
  Copy,
  ForeachUnary,
  ForeachBinary,
  ForeachTernary,
  Sized,
  Constant,
  Range,
  Reshape,
  View,
  Flatten,
  Unflatten,
  Expand,
  Repeat,
  Permute,
  Strided,
  Roll,
  Pad,
  Concatenate,
  Stack,
  Select,
  SelectScatter,
  Slice,
  SliceScatter,
  Diagonal,
  DiagonalScatter,
  Narrow,
  Index,
  IndexPut,
  IndexSelect,
  IndexUpdate,
  IndexFill,
  Gather,
  Scatter,
  Take,
  MaskedSelect,
  MaskedScatter,
  Embedding,
  /// Tensors of one dtype, with the sizes that `Operator::shapes` gives.
  Shaped,
  Einsum,
  Normalization,
  GroupNormalization,
  Classification,
  /// It has no builder. All its arguments come from recorded samples, which `add_statement` varies.
  Sampled,
};

enum class Trait {
  /// It has an in-place form, and one with `out=`.
  InPlace,
  Out,
  /// Its operands may differ in dtype.
  Promotes,
  /// A Python number may stand for its last operand, or for its first.
  LiteralRight,
  LiteralLeft,
  /// Its backward reads no operand or result, so they may be overwritten later.
  SavesNothing,
  /// Eager raises in its backward: always, or for complex operands.
  NoBackward,
  NoComplexBackward,
  /// Its result does not depend on its operand's values.
  ReadsShapeOnly,
  /// Its result may be a Python number, or have sizes that depend on data.
  BreaksGraph,
  /// It can cast a float to an integer, which is undefined out of range.
  Converts,
  /// It divides integers, which traps for the least integer over -1.
  Divides,
  /// It takes real operands only, and its result is complex.
  MakesComplex,
  /// It can return a tuple or a list.
  SeveralResults,
  /// It takes a bias after its weight.
  Biased,
  /// It adds where indices repeat. Other writes through repeated indices are undefined.
  Accumulates,
  /// It returns a list, even of one tensor.
  ReturnsList,
  /// Its result is memory that nothing has written.
  Uninitialised,
};

using Traits = EnumSet<Trait>;

/// The inputs on which an operator is worth running.
enum class Domain {
  Any,
  Positive,
  NonZero,
  /// (-1, 1), (0, 1) and (1, inf).
  Unit,
  Probability,
  AboveOne,
  /// From 0 to 7: a shift that fits every integer dtype.
  Bits,
  /// The rest are required of the first operand.
  NonNegative,
  /// The position of a tie is unspecified.
  Distinct,
  /// Well-conditioned matrices, which here are diagonally dominant ones.
  Invertible,
  PositiveDefinite,
};

/// Whether a result outside the domain is undefined, and not merely infinite or NaN.
constexpr bool is_required(Domain domain) { return domain >= Domain::NonNegative; }

/// An argument that follows the family's.
struct Option {
  enum class Kind {
    /// A number that the operand's dtype can hold, and a real one.
    Factor,
    Real,
    /// A float between 0 and 2, and a small one.
    Scale,
    Epsilon,
    /// The order of a norm.
    Order,
    Flag,
    /// A flag that needs `dim`.
    KeepDim,
    /// Integers from 0 to 2, from -2 to 2, from 1 to 3 and from 1 to 9.
    Count,
    Offset,
    Window,
    Length,
    /// An axis of the operand, one of the result when that has one more, a list, and either.
    Axis,
    NewAxis,
    AxisList,
    Axes,
    /// The dtype drawn for a new tensor, one that loses nothing of the operand's kind, and any.
    OwnDType,
    WiderDType,
    AnyDType,
    Format,
    /// One of `words`.
    Word,
  };
  enum class Presence { Positional, UsualKeyword, RareKeyword };

  std::string_view name;
  Kind kind = Kind::Flag;
  Presence presence = Presence::RareKeyword;
  /// Separated by '|'.
  std::string_view words;
  /// The leading operand's dtypes with which it can be given.
  DTypes dtypes = every_dtype;
};

/// One PyTorch operator: how Python writes it, and what it takes.
struct Operator {
  /// As in programs. With dots turned to underscores it is the ATen name.
  std::string_view name;
  /// The module that has the last part of `name` as a function, or empty.
  std::string_view module;
  /// Whether Tensor has a member of this name, and whether it is a property instead of a method.
  bool member = false;
  bool property = false;
  /// The Python operator, or empty. Subscripts are "[]".
  std::string_view symbol;

  Group group = Group::Arithmetic;
  Family family = Family::Shaped;
  /// The operands' sizes, as in "ij,jk|bij,bjk": alternatives, each with a word per operand. A
  /// letter is a size, a capital a size of at most 3, and a digit itself.
  std::string_view shapes;
  /// For a composition, the operators that it may call, separated by '|'.
  std::string_view parts;
  /// What eager accepts as the first operand.
  DTypes dtypes;
  Traits traits;
  Domain domain = Domain::Any;
  /// How the ATen kernel of its name errs, if it has one of its own.
  std::optional<KernelTraits> kernel;
  std::array<Option, 4> option_slots;
  std::size_t option_count = 0;

  constexpr bool has(Trait trait) const { return traits.contains(trait); }
  constexpr std::span<const Option> options() const { return {option_slots.data(), option_count}; }
};

/// Every operator that a statement can name.
std::span<const Operator> catalogue();

/// What a generator can be asked for like an operator, and writes as the statements it is made of.
std::span<const Operator> compositions();

/// The row for a statement's `op`, which may be an in-place form; null for anything else.
const Operator* find_operator(std::string_view op);

}  // namespace conformance
