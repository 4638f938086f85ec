#pragma once

#include <array>

#include "program/enum_names.h"

namespace conformance::compiler {

using conformance::format_as;

/// What a node computes. Nothing broadcasts or promotes by itself: the operands of an elementwise
/// primitive have the result's sizes and, unless noted, its dtype. No primitive traps.
enum class Primitive {
  // Sources, which have no operands.
  Input,     ///< `InputIndex`.
  Constant,  ///< Every element is the `Scalar`, which is exact in the node's dtype.
  Iota,      ///< Int64: each element's index along the `Axis`.
  SizeOf,    ///< Int64: every element is the `Size`.

  // Elementwise, one operand.
  Convert,  ///< As a C++ cast: rounds to nearest, wraps integers, and tests `!= 0` for Bool.
  Neg,
  Abs,  ///< The modulus of a complex operand has the real dtype.
  Not,  ///< Bitwise on integers.
  Floor,
  Ceil,
  Round,  ///< Halves go to even.
  Trunc,
  Sqrt,
  Exp,
  Exp2,
  Expm1,
  Log,
  Log2,
  Log10,
  Log1p,
  Sin,
  Cos,
  Tan,
  Sinh,
  Cosh,
  Tanh,
  Asin,
  Acos,
  Atan,
  Asinh,
  Acosh,
  Atanh,
  Erf,

  // Elementwise, two operands. Integer arithmetic wraps.
  Add,
  Sub,
  Mul,
  Div,  ///< Truncates integers. By zero it gives any value, and the minimum by -1 wraps.
  Rem,  ///< What `Div` leaves over: `fmod` or `%`.
  Pow,  ///< Not on integers.
  Atan2,
  Hypot,
  Copysign,
  Max,  ///< NaN if either operand is.
  Min,
  And,  ///< Bitwise on integers, as are `Or` and `Xor`.
  Or,
  Xor,
  Equal,  ///< The three comparisons give Bool, and false for NaN.
  Less,
  LessEqual,

  // Elementwise, three operands.
  Fma,     ///< `a * b + c`, rounded once.
  Select,  ///< `a ? b : c`, with a Bool `a`.

  // Elementwise, between complex values and their parts.
  Complex,
  Real,
  Imag,
  Conj,

  // Elementwise markers, which differentiation consumes.
  Detach,     ///< The operand's value, with no gradient.
  Surrogate,  ///< The first operand's value, with the second operand's gradient.

  // Movement. The node's type gives the new sizes.
  Reshape,    ///< Keeps row-major order.
  Permute,    ///< Result axis `i` is the operand's axis `Axes[i]`.
  Broadcast,  ///< Keeps the rank, and repeats along axes of size 1.
  Slice,      ///< Index `i` along the `Window`'s axis reads `start + i * step`.
  Embed,      ///< The first operand, with the second in place of its `Window`.
  Flip,       ///< Reverses the `Axis`.
  Concat,     ///< Joins any number of operands along the `Axis`.
  /// (values, indices), as `torch.gather` along the `Axis`. The indices are Int64 and in range, and
  /// have the sizes of the values on every other axis.
  Gather,
  /// (base, indices, source), as `torch.scatter` along the `Axis`. The source has the indices'
  /// sizes, which are as for `Gather`. Of duplicates, any one wins.
  Scatter,
  ScatterAdd,  ///< As `Scatter`, but every source element is added.

  // Whole axes.
  Reduce,  ///< A `Fold` in any order. Its axes stay, with size 1.
  Scan,    ///< An inclusive `Fold` along one axis.
  Matmul,  ///< [B, M, K] by [B, K, N].
  Fft,     ///< Complex to complex along the last axis, unscaled, in a `Direction`.
  /// Int64: the permutation that stably sorts the last axis, in a `Direction`. NaN is greatest.
  Argsort,

  // Factorizations of [B, N, K], which have no gradient.
  /// Gaussian elimination with partial pivoting, from `[A | R]` to `[U | S]`. A row that moves up
  /// is negated, so the upper triangle `U` has the determinant of `A`.
  Eliminate,
  Substitute,  ///< From `[U | S]` to the `X` of `U X = S`. It reads only the upper triangle of `U`.
  /// The lower factor, from the lower triangle. Its last element is NaN unless the matrix is
  /// positive definite.
  Cholesky,
};

constexpr auto enum_names(Primitive /*tag*/) {
  return std::array{
      "input",   "constant",   "iota",       "size_of",     "convert",   "neg",   "abs",    "not",
      "floor",   "ceil",       "round",      "trunc",       "sqrt",      "exp",   "exp2",   "expm1",
      "log",     "log2",       "log10",      "log1p",       "sin",       "cos",   "tan",    "sinh",
      "cosh",    "tanh",       "asin",       "acos",        "atan",      "asinh", "acosh",  "atanh",
      "erf",     "add",        "sub",        "mul",         "div",       "rem",   "pow",    "atan2",
      "hypot",   "copysign",   "max",        "min",         "and",       "or",    "xor",    "equal",
      "less",    "less_equal", "fma",        "select",      "complex",   "real",  "imag",   "conj",
      "detach",  "surrogate",  "reshape",    "permute",     "broadcast", "slice", "embed",  "flip",
      "concat",  "gather",     "scatter",    "scatter_add", "reduce",    "scan",  "matmul", "fft",
      "argsort", "eliminate",  "substitute", "cholesky"};
}
static_assert(name_of(Primitive::Cholesky) == "cholesky");

constexpr bool is_source(Primitive primitive) { return primitive <= Primitive::SizeOf; }

constexpr bool is_elementwise(Primitive primitive) {
  return primitive >= Primitive::Convert && primitive <= Primitive::Surrogate;
}

constexpr bool is_comparison(Primitive primitive) {
  return primitive >= Primitive::Equal && primitive <= Primitive::LessEqual;
}

/// Each result element is a copy of one operand element, so it works on any dtype.
constexpr bool is_movement(Primitive primitive) {
  return primitive >= Primitive::Reshape && primitive <= Primitive::Scatter;
}

constexpr bool is_factorization(Primitive primitive) { return primitive >= Primitive::Eliminate; }

/// A library computes it, on real or complex numbers as they are.
constexpr bool is_linear_algebra(Primitive primitive) {
  return primitive == Primitive::Matmul || primitive == Primitive::Fft ||
         is_factorization(primitive);
}

/// It does no arithmetic, so a back end has it for 16-bit floats too.
constexpr bool only_moves(Primitive primitive) {
  return is_source(primitive) || is_movement(primitive) || primitive == Primitive::Convert ||
         (primitive >= Primitive::Select && primitive <= Primitive::Imag);
}

/// How `Reduce` and `Scan` join elements. An empty reduction gives the combiner's identity.
enum class Combiner {
  Sum,
  Product,
  Max,  ///< As the primitive. On Bool, `Max` is "any" and `Min` is "all".
  Min,
  ComplexProduct,  ///< Carries two values: the operands are the real and the imaginary parts.
};

constexpr auto enum_names(Combiner /*tag*/) {
  return std::array{"sum", "product", "max", "min", "complex_product"};
}

/// Forward is `exp(-2 pi i j k / n)` for `Fft`, and ascending for `Argsort`.
enum class Direction { Forward, Backward };

constexpr auto enum_names(Direction /*tag*/) { return std::array{"forward", "backward"}; }

}  // namespace conformance::compiler
