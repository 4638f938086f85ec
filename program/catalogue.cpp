#include "program/catalogue.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "program/catalogue_row.h"
#include "program/derived_rows.h"

namespace conformance {
namespace {

using namespace rows;
using enum Family;
using enum Trait;
using enum Domain;
using enum Option::Kind;

constexpr Option alpha = rare("alpha", Factor);
constexpr Option beta = rare("beta", Factor);
constexpr Option value = usual("value", Factor);
constexpr Option dim = usual("dim", Axis);
constexpr Option dims = usual("dim", Axes);
constexpr Option keepdim = rare("keepdim", KeepDim);
constexpr Option own_dtype = usual("dtype", OwnDType);
constexpr Option wider_dtype = rare("dtype", WiderDType);
constexpr Option any_dtype = rare("dtype", AnyDType);
constexpr Option format = rare("memory_format", Format);
constexpr Option eps = rare("eps", Epsilon);
constexpr Option stride = rare("stride", Window);
constexpr Option padding = rare("padding", Count);
constexpr Option dilation = rare("dilation", Window);
constexpr Option ceil_mode = rare("ceil_mode", Flag);
constexpr Option reduction = usual("reduction", Count);
constexpr Option length = rare("n", Length);
constexpr Option norm = one_of("norm", "forward|backward|ortho");

constexpr std::string_view matrices = "ij|bij";
constexpr std::string_view squares = "ii|bii";
constexpr std::string_view signals = "i|ij|bij";
constexpr std::string_view alike = "i,i|ij,ij|bij,bij";

// One line a row reads better than a wrapped one.
// clang-format off
constexpr Row arithmetic[] = {
    {"add", Binary, every, written("+"), writable, any_literal, SavesNothing, alpha, pointwise(Sum)},
    {"sub", Binary, every - DType::Bool, written("-"), writable, any_literal, SavesNothing, alpha, pointwise(Sum)},
    {"rsub", Binary, every - DType::Bool, function, right_literal, SavesNothing, alpha, delegating},
    {"mul", Binary, every, written("*"), writable, any_literal, pointwise(Rounded)},
    {"div", Binary, most, written("/"), writable, any_literal, Divides, NonZero, only_for(real_numbers, one_of("rounding_mode", "floor|trunc")), pointwise(Rounded)},
    {"true_divide", Binary, most, both, writable, right_literal, NonZero},
    {"floor_divide", Binary, real_numbers, written("//"), writable, any_literal, Divides, NoBackward, NonZero, pointwise(Composite)},
    {"remainder", Binary, real_numbers, written("%"), writable, any_literal, Divides, NonZero, pointwise(Composite)},
    {"fmod", Binary, real_numbers, both, writable, right_literal, Divides, NonZero, pointwise(Composite)},
    {"pow", Binary, numbers, written("**"), writable, any_literal, Positive, pointwise(Power)},
    {"float_power", Binary, most, both, any_literal, Positive},
    {"neg", Unary, every - DType::Bool, written("-"), writable, SavesNothing, pointwise(Exact)},
    {"reciprocal", Unary, most, both, writable, NonZero, pointwise(Rounded)},
    {"square", Unary, most, both, writable},
    {"addcmul", Ternary, numbers, both, writable, Promotes, value, pointwise(Sum)},
    {"addcdiv", Ternary, inexact, both, writable, Promotes, NonZero, value, pointwise(Sum)},
    {"lerp", Lerp, inexact, both, writable},
    {"abs", Unary, every - DType::Bool, both, writable, pointwise(Exact)},
    {"angle", Unary, most, both, Out, pointwise(Rounded)},
    {"sgn", Unary, every, both, writable, pointwise(Selection)},
    {"sign", Unary, reals, both, writable, pointwise(Selection)},
    {"copysign", Binary, reals, both, writable, right_literal, pointwise(Exact)},
    {"complex", Binary, full_floats | DType::Float16, function, Out, MakesComplex, SavesNothing, pointwise(Move)},
    {"polar", Binary, full_floats, function, Out, MakesComplex, NonNegative, pointwise(Rounded)},
    {"floor", Unary, real_numbers, both, writable, pointwise(Exact)},
    {"ceil", Unary, real_numbers, both, writable, pointwise(Exact)},
    {"round", Unary, real_numbers, both, writable, only_for(floats, rare("decimals", Offset)), pointwise(Exact)},
    {"trunc", Unary, real_numbers, both, writable, pointwise(Exact)},
    {"frac", Unary, floats, both, writable, pointwise(Selection)},
    {"nan_to_num", Unary, most, both, writable, NoComplexBackward, rare("nan", Real), usual("posinf", Real), usual("neginf", Real), pointwise(Selection)},
};

constexpr Row elementary[] = {
    {"exp", Unary, most, both, writable, pointwise(Rounded)},
    {"exp2", Unary, most, both, writable, pointwise(Conditioned)},
    {"expm1", Unary, most, both, writable, pointwise(Rounded)},
    {"log", Unary, most, both, writable, Positive, pointwise(Rounded)},
    {"log2", Unary, most, both, writable, Positive, pointwise(Rounded)},
    {"log10", Unary, most, both, writable, Positive, pointwise(Rounded)},
    {"log1p", Unary, most, both, writable, Positive, pointwise(Rounded)},
    {"sqrt", Unary, most, both, writable, Positive, pointwise(Rounded)},
    {"rsqrt", Unary, most, both, writable, Positive, pointwise(Rounded)},
    {"sin", Unary, most, both, writable, pointwise(Rounded)},
    {"cos", Unary, most, both, writable, pointwise(Rounded)},
    {"tan", Unary, most, both, writable, pointwise(Rounded)},
    {"sinh", Unary, most, both, writable, pointwise(Rounded)},
    {"cosh", Unary, most, both, writable, pointwise(Rounded)},
    {"tanh", Unary, most, both, writable, pointwise(Rounded)},
    {"asin", Unary, most, both, writable, Unit, pointwise(Rounded)},
    {"acos", Unary, most, both, writable, Unit, pointwise(Rounded)},
    {"atan", Unary, most, both, writable, pointwise(Rounded)},
    {"asinh", Unary, most, both, writable, pointwise(Rounded)},
    {"acosh", Unary, most, both, writable, AboveOne, pointwise(Rounded)},
    {"atanh", Unary, most, both, writable, Unit, pointwise(Rounded)},
    {"sigmoid", Unary, most, both, writable, pointwise(Conditioned)},
    {"atan2", Binary, reals, both, writable, Promotes, pointwise(Rounded)},
    {"hypot", Binary, floats, both, writable, Promotes, pointwise(Rounded)},
};

constexpr Row special_functions[] = {
    {"erf", Unary, reals, both, writable, pointwise(Conditioned)},
    {"erfc", Unary, reals, both, writable, pointwise(Conditioned)},
    {"erfinv", Unary, reals, both, writable, Unit},
    {"lgamma", Unary, reals, both, writable, Positive},
    {"digamma", Unary, reals, both, writable, Positive},
    {"i0", Unary, reals, both, writable},
    {"sinc", Unary, most, both, writable},
    {"logit", Unary, reals, both, writable, Probability, eps},
    {"deg2rad", Unary, reals, both, writable, pointwise(Rounded)},
    {"rad2deg", Unary, reals, both, writable, pointwise(Rounded)},
    {"logaddexp", Binary, inexact, both, Out, Promotes, pointwise(Conditioned)},
    {"logaddexp2", Binary, floats, both, Out, Promotes, pointwise(Conditioned)},
    {"xlogy", Binary, reals, both, InPlace, any_literal, Positive, pointwise(Composite)},
    {"ldexp", Binary, most, both, Promotes, Bits, pointwise(Conditioned)},
    {"special.xlog1py", Binary, reals, special, any_literal, Positive},
    {"special.entr", Unary, reals, special, Out, Positive},
    {"special.erfcx", Unary, integral | full_floats, special, Out},
    {"special.i0e", Unary, reals, special, Out},
    {"special.i1", Unary, reals, special, Out},
    {"special.i1e", Unary, reals, special, Out},
    {"special.ndtr", Unary, reals, special, Out},
    {"special.ndtri", Unary, full_floats, special, Out, Probability},
    {"special.log_ndtr", Unary, integral | full_floats, special, Out},
    {"special.bessel_j0", Unary, integral | full_floats, special, Out},
    {"special.bessel_j1", Unary, integral | full_floats, special, Out},
    {"special.spherical_bessel_j0", Unary, integral | full_floats, special, Out},
};

constexpr Row activations[] = {
    {"relu", Unary, real_numbers, both, InPlace, pointwise(Selection)},
    {"relu6", Unary, real_numbers, functional},
    {"gelu", Unary, floats, functional, one_of("approximate", "none|tanh"), pointwise(Composite)},
    {"silu", Unary, inexact, functional, NoComplexBackward, pointwise(Conditioned)},
    {"mish", Unary, floats, functional, pointwise(Conditioned)},
    {"elu", Unary, floats, functional, rare("alpha", Scale), pointwise(Composite)},
    {"celu", Unary, floats, functional, rare("alpha", Scale)},
    {"selu", Unary, floats, functional},
    {"leaky_relu", Unary, floats, functional, usual("negative_slope", Real), pointwise(Rounded)},
    {"softplus", Unary, floats, functional, rare("beta", Scale), rare("threshold", Scale), pointwise(Conditioned)},
    {"hardtanh", Unary, real_numbers - DType::UInt8, functional, rare("max_val", Scale), pointwise(Selection)},
    {"hardsigmoid", Unary, floats, functional, pointwise(Composite)},
    {"hardswish", Unary, floats, functional, pointwise(Composite)},
    {"hardshrink", Unary, floats, functional, rare("lambd", Scale), pointwise(Selection)},
    {"softshrink", Unary, floats, functional, rare("lambd", Scale), pointwise(Composite)},
    {"threshold", Unary, real_numbers, functional, positional(Factor), positional(Factor), pointwise(Selection)},
    {"log_sigmoid", Unary, floats, aten_only},
    {"glu", "2|4|i2|i4|bi6", floats, functional},
    {"prelu", "i,1|ij,j|bij,i", floats, functional},
    {"softmax", Unary, floats, both, positional(Axis), wider_dtype},
    {"log_softmax", Unary, floats, both, positional(Axis), wider_dtype},
};

constexpr Row comparisons[] = {
    {"eq", Binary, every, written("=="), writable, right_literal, pointwise(Comparison)},
    {"ne", Binary, every, written("!="), writable, right_literal, pointwise(Comparison)},
    {"lt", Binary, reals, written("<"), writable, right_literal, pointwise(Comparison)},
    {"le", Binary, reals, written("<="), writable, right_literal, pointwise(Comparison)},
    {"gt", Binary, reals, written(">"), writable, right_literal, pointwise(Comparison)},
    {"ge", Binary, reals, written(">="), writable, right_literal, pointwise(Comparison)},
    {"isclose", Binary, most, both, rare("rtol", Scale), usual("atol", Scale), rare("equal_nan", Flag)},
    {"isnan", Unary, every, both, pointwise(Exact)},
    {"isinf", Unary, every, both, pointwise(Exact)},
    {"isfinite", Unary, every, both},
    {"isposinf", Unary, reals, both, Out, pointwise(Exact)},
    {"isneginf", Unary, reals, both, Out, pointwise(Exact)},
    {"isreal", Unary, every, both},
    {"signbit", Unary, reals, both, Out, pointwise(Exact)},
    {"maximum", Binary, reals, both, Out, Promotes, pointwise(Selection)},
    {"minimum", Binary, reals, both, Out, Promotes, pointwise(Selection)},
    {"fmax", Binary, reals, both, Out, Promotes, pointwise(Selection)},
    {"fmin", Binary, reals, both, Out, Promotes, pointwise(Selection)},
    {"clamp", Clamp, real_numbers, both, writable, Promotes, pointwise(Selection)},
    {"clamp_min", Binary, real_numbers, both, writable, right_literal, pointwise(Selection)},
    {"clamp_max", Binary, real_numbers, both, writable, right_literal, pointwise(Selection)},
    {"heaviside", Binary, reals, both, writable, NoBackward, pointwise(Selection)},
    {"where", Where, every, function, any_literal, masking},
    {"masked_fill", MaskedFill, every, both, InPlace, masking},
};

constexpr Row bitwise[] = {
    {"logical_and", Binary, most, both, writable, Promotes, pointwise(Exact)},
    {"logical_or", Binary, most, both, writable, Promotes, pointwise(Exact)},
    {"logical_xor", Binary, most, both, writable, Promotes, pointwise(Exact)},
    {"logical_not", Unary, most, both, writable, pointwise(Exact)},
    {"bitwise_and", Binary, integral, written("&"), writable, any_literal, pointwise(Exact)},
    {"bitwise_or", Binary, integral, written("|"), writable, any_literal, pointwise(Exact)},
    {"bitwise_xor", Binary, integral, written("^"), writable, any_literal, pointwise(Exact)},
    {"bitwise_not", Unary, integral, written("~"), writable, pointwise(Exact)},
    {"bitwise_left_shift", Binary, integers, both, writable, any_literal, Bits, pointwise(Exact)},
    {"bitwise_right_shift", Binary, integers, both, writable, any_literal, Bits, pointwise(Exact)},
    {"gcd", Binary, integers, both, writable, Promotes, Divides, pointwise(Exact)},
    {"lcm", Binary, integers, both, writable, Promotes, Divides, pointwise(Exact)},
};

constexpr Row conversions[] = {
    {"to", Unary, every, method, Converts, SavesNothing, positional(AnyDType), rare("copy", Flag)},
    {"clone", Unary, every, both, SavesNothing, format, pointwise(Move)},
    {"contiguous", Unary, every, method, SavesNothing},
    {"conj_physical", Unary, every, both, writable, SavesNothing, pointwise(Exact)},
    {"resolve_conj", Unary, every, both, SavesNothing},
    {"resolve_neg", Unary, every, both, SavesNothing},
    {"copy_", Copy, every, method, Converts, SavesNothing, filling},
    {"fill_", Unary, every, method, SavesNothing, positional(Factor), filling},
    {"zero_", Unary, every, method, SavesNothing, filling},
    {"item", "|1", most, method, BreaksGraph},
};

constexpr Row creation[] = {
    {"tensor", Constant, most, function, own_dtype},
    {"scalar_tensor", Nullary, most, function, positional(Factor), own_dtype, filling},
    {"full", Sized, every, function, positional(Factor), own_dtype, filling},
    {"zeros", Sized, every, function, own_dtype, filling},
    {"ones", Sized, every, function, own_dtype, filling},
    {"full_like", Unary, every, function, ReadsShapeOnly, positional(Factor), wider_dtype, filling},
    {"zeros_like", Unary, every, function, ReadsShapeOnly, any_dtype, format, filling},
    {"ones_like", Unary, every, function, ReadsShapeOnly, any_dtype, format, filling},
    {"arange", Range, real_numbers, function, own_dtype},
    {"linspace", Nullary, inexact, function, positional(Real), positional(Real), positional(Length), own_dtype},
    {"eye", Nullary, most, function, positional(Length), own_dtype, local(Move)},
};

constexpr Row views[] = {
    {"conj", Unary, every, both},
    {"real", Unary, every, {"torch", true, true}},
    {"imag", Unary, complexes | DType::Complex32, {"torch", true, true}},
    {"view_as_real", Unary, complexes | DType::Complex32, function},
    {"view_as_complex", "2|i2|ij2", full_floats | DType::Float16, function, MakesComplex},
    {"detach", Unary, every, both},
    {"positive", Unary, every - DType::Bool, both},
    {"reshape", Reshape, every, both},
    {"view", View, every, method},
    {"flatten", Flatten, every, both},
    {"ravel", Unary, every, both},
    {"unflatten", Unflatten, every, both},
    {"expand", Expand, every, method},
    {"broadcast_to", Expand, every, both},
    {"permute", Permute, every, both},
    {"transpose", Unary, every, both, positional(Axis), positional(Axis)},
    {"movedim", Unary, every, both, positional(Axis), positional(Axis)},
    {"t", "|i|ij|ij", every, both},
    {"mT", matrices, every, property},
    {"mH", matrices, every, property},
    {"adjoint", matrices, every, both},
    {"unsqueeze", Unary, every, both, positional(NewAxis)},
    {"squeeze", "|i|1|i1|1i|ij|i1j|1i1", every, both, dims},
    {"atleast_2d", Unary, every, function},
    {"select", Select, every, written("[]")},
    {"slice", Slice, every, {.symbol = "[]"}},
    {"narrow", Narrow, every, both},
    {"diagonal", Diagonal, every, both},
    {"unfold", Unary, every, method, positional(Axis), positional(Window), positional(Window)},
    {"as_strided", Strided, every, both},
    {"split", signals, every, both, SeveralResults, positional(Window), dim},
    {"chunk", signals, every, both, SeveralResults, positional(Window), dim},
    {"tensor_split", signals, every, both, SeveralResults, positional(Window), dim},
    {"unbind", signals, every, both, SeveralResults, dim},
};

constexpr Row shapes[] = {
    {"cat", Concatenate, every, function, Out, Promotes, SavesNothing, local(Move)},
    {"stack", Stack, every, function, Out, Promotes, SavesNothing, usual("dim", NewAxis), local(Move)},
    {"hstack", Stack, every, function, Promotes, SavesNothing},
    {"vstack", Stack, every, function, Promotes, SavesNothing},
    {"dstack", Stack, every, function, Promotes, SavesNothing},
    {"flip", Unary, most, both, SavesNothing, positional(AxisList), local(Move)},
    {"fliplr", matrices, most, both, SavesNothing},
    {"flipud", signals, most, both, SavesNothing},
    {"rot90", matrices, most, both, SavesNothing, positional(Offset), local(Move)},
    {"roll", Roll, every, both, SavesNothing, local(Move)},
    {"repeat", Repeat, every, method, SavesNothing, local(Move)},
    {"tile", Repeat, every, both, SavesNothing},
    {"repeat_interleave", Unary, most, both, positional(Window), dim},
    {"pad", Pad, most, functional},
    {"tril", matrices, every, both, writable, SavesNothing, usual("diagonal", Offset), local(Move)},
    {"triu", matrices, every, both, writable, SavesNothing, usual("diagonal", Offset), local(Move)},
    {"diag", "i|ij", every, both, SavesNothing, usual("diagonal", Offset)},
    {"diag_embed", "i|ij", every, both, SavesNothing, usual("offset", Offset), local(Move)},
    {"select_scatter", SelectScatter, every, both, NoComplexBackward, SavesNothing, local(Move)},
    {"slice_scatter", SliceScatter, every, both, NoComplexBackward, SavesNothing, local(Move)},
    {"diagonal_scatter", DiagonalScatter, every, both, SavesNothing, local(Move)},
    {"pixel_shuffle", "4ij|b4ij", most, functional, positional(Window), local(Move)},
    {"pixel_unshuffle", "c24|bc42|c36", most, functional, positional(Window), local(Move)},
};

constexpr Row indexing[] = {
    {"index", Index, every, {.symbol = "[]"}, BreaksGraph, local(Move)},
    {"index_put", IndexPut, most, both, InPlace, local(Move)},
    {"index_select", IndexSelect, every, both, Out, local(Move)},
    {"index_add", IndexUpdate, most, both, writable, Accumulates, alpha, local(Sum, Scattered)},
    {"index_copy", IndexUpdate, most, both, writable, local(Move)},
    {"index_fill", IndexFill, most, both, InPlace, local(Move)},
    {"gather", Gather, most, both, Out, local(Move)},
    {"scatter", Scatter, most, both, writable, LiteralRight, local(Move)},
    {"scatter_add", Scatter, most, both, writable, Accumulates, local(Sum, Scattered)},
    {"scatter_reduce", Scatter, real_numbers, both, InPlace, Accumulates, positional(Word, "sum|prod|mean|amax|amin"), rare("include_self", Flag)},
    {"take", Take, most, both, Out, local(Move)},
    {"masked_select", MaskedSelect, most, both, BreaksGraph, local(Move)},
    {"masked_scatter", MaskedScatter, most, both, InPlace, local(Move)},
    {"nonzero", Unary, every, both, BreaksGraph, global(Exact)},
    {"embedding", Embedding, floats, function, local(Move)},
};

constexpr Row reductions[] = {
    {"sum", Unary, most, both, Out, SavesNothing, dims, keepdim, wider_dtype, local(Sum, Listed)},
    {"nansum", Unary, reals, both, dims, keepdim, wider_dtype, global(Sum, Listed)},
    {"mean", Unary, inexact, both, Out, SavesNothing, dims, keepdim, wider_dtype, local(Sum, Listed)},
    {"nanmean", Unary, floats, both, dims, keepdim},
    {"prod", Unary, most, both, dim, keepdim, wider_dtype, local(Product)},
    {"var", signals, inexact, both, dims, keepdim, rare("correction", Count), local(Conditioned, Deviations)},
    {"std", signals, inexact, both, dims, keepdim, rare("correction", Count), local(Conditioned, Deviations)},
    {"var_mean", signals, inexact, function, SeveralResults, dims, keepdim, rare("correction", Count), local(Conditioned, Deviations)},
    {"std_mean", signals, inexact, function, SeveralResults, dims, keepdim, rare("correction", Count), local(Conditioned, Deviations)},
    {"logsumexp", Unary, most, both, Out, positional(Axes), rare("keepdim", Flag), local(Logarithm)},
    {"linalg.vector_norm", Unary, inexact, linalg, Out, usual("ord", Order), dims, keepdim, global(Conditioned)},
    {"dist", Binary, inexact, both, Promotes, usual("p", Order), global(Conditioned)},
    {"amax", Unary, reals, both, Out, dims, keepdim, local(Selection)},
    {"amin", Unary, reals, both, Out, dims, keepdim, local(Selection)},
    {"aminmax", Unary, reals, both, SeveralResults, dim, keepdim, local(Selection)},
    {"max", Unary, reals, both, SeveralResults, Distinct, dim, keepdim, local(Ranking)},
    {"min", Unary, reals, both, SeveralResults, Distinct, dim, keepdim, local(Ranking)},
    {"argmax", Unary, real_numbers, both, Distinct, rare("dim", Axis), keepdim, global(Ranking)},
    {"argmin", Unary, real_numbers, both, Distinct, rare("dim", Axis), keepdim, global(Ranking)},
    {"median", Unary, real_numbers, both, SeveralResults, Distinct, dim, keepdim, global(Ranking)},
    {"kthvalue", signals, real_numbers, both, SeveralResults, Distinct, positional(Window), dim, keepdim, global(Ranking)},
    {"topk", signals, real_numbers, both, SeveralResults, Distinct, positional(Window), dim, rare("largest", Flag), global(Ranking)},
    {"sort", Unary, reals, both, SeveralResults, Distinct, dim, rare("descending", Flag), global(Ranking)},
    {"argsort", Unary, reals, both, Distinct, dim, rare("descending", Flag)},
    {"any", Unary, every, both, dims, keepdim, global(Exact)},
    {"all", Unary, every, both, dims, keepdim, global(Exact)},
    {"count_nonzero", Unary, every, both, dims, global(Exact)},
    {"trace", "ij|ii", numbers, both, local(Sum, Scattered)},
    {"cumsum", Unary, most, both, writable, SavesNothing, positional(Axis), wider_dtype, local(Sum, Listed)},
    {"cumprod", Unary, most, both, writable, positional(Axis), wider_dtype, local(Product)},
    {"logcumsumexp", Unary, floats, both, positional(Axis)},
    {"cummax", Unary, reals, both, SeveralResults, Distinct, positional(Axis), local(Ranking)},
    {"cummin", Unary, reals, both, SeveralResults, Distinct, positional(Axis), local(Ranking)},
    {"diff", signals, most, both, rare("n", Window), dim},
};

constexpr Row products[] = {
    {"mm", "ij,jk", numbers, both, Out, local(Sum, Products)},
    {"bmm", "bij,bjk", numbers, both, Out, local(Sum, Products)},
    {"matmul", "ij,jk|ij,j|j,jk|j,j|bij,jk|bij,bjk|ij,bjk|bij,1jk|abij,bjk", numbers, written("@")},
    {"mv", "ij,j", numbers, both, Out, local(Sum, Products)},
    {"dot", "i,i", numbers, both, Out, local(Sum, Products)},
    {"vdot", "i,i", numbers, both, Out, local(Sum, Products)},
    {"inner", "i,i|ij,kj|ij,j", numbers, both},
    {"outer", "i,j", most, both, Out},
    {"kron", "i,J|ij,KL", most, both},
    {"addmm", "ik,ij,jk|k,ij,jk|,ij,jk", numbers, both, writable, beta, alpha, local(Sum, Products)},
    {"addmv", "i,ij,j|,ij,j", numbers, both, writable, beta, alpha, local(Sum, Products)},
    {"addr", "ij,i,j|j,i,j", numbers, both, writable, beta, alpha, local(Sum, Scattered)},
    {"addbmm", "ik,bij,bjk|k,bij,bjk", numbers, both, beta, alpha, local(Sum, Scattered)},
    {"baddbmm", "bik,bij,bjk|k,bij,bjk", numbers, both, writable, beta, alpha, local(Sum, Products)},
    {"linear", "j,kj|ij,kj|ij,kj,k|bij,kj,k", numbers, functional},
    {"einsum", Einsum, numbers, function, "ij,jk|ij,ij|ij,kj|bij,bjk|bij,j|i,j|ii|ij|bij|ij,j,jk"},
    {"linalg.cross", "3,3|i3,i3|i3,13", numbers, linalg, local(Composite)},
    {"linalg.vecdot", alike, inexact, linalg, dim},
};

constexpr Row linear_algebra[] = {
    {"linalg.inv", squares, lapack, linalg, Invertible},
    {"linalg.pinv", "ii|ij|ij|bij", lapack, linalg, Invertible},
    {"linalg.det", squares, lapack, linalg, Invertible},
    {"linalg.slogdet", squares, lapack, linalg, SeveralResults, Invertible},
    {"linalg.solve", "ii,i|ii,ik|bii,bik", lapack, linalg, Invertible},
    {"linalg.solve_triangular", "ii,ik|bii,bik", lapack, linalg, Invertible, usual("upper", Flag), rare("unitriangular", Flag)},
    {"linalg.cholesky", squares, lapack, linalg, PositiveDefinite, rare("upper", Flag)},
    {"linalg.eigvalsh", squares, lapack, linalg, PositiveDefinite},
    {"linalg.svdvals", matrices, lapack, linalg, Invertible},
    {"linalg.matrix_power", squares, lapack, linalg, Invertible, positional(Offset)},
    {"linalg.matrix_norm", matrices, inexact, linalg, rare("keepdim", Flag)},
};

constexpr Row fourier[] = {
    {"fft.fft", signals, integral | lapack, fft, length, dim, norm},
    {"fft.ifft", signals, integral | lapack, fft, length, dim, norm},
    {"fft.rfft", signals, integral | full_floats, fft, MakesComplex, length, dim, norm},
    {"fft.irfft", signals, integral | lapack, fft, length, dim, norm},
    {"fft.hfft", signals, integral | lapack, fft, length, dim, norm},
    {"fft.ihfft", signals, integral | full_floats, fft, MakesComplex, length, dim, norm},
    {"fft.fft2", matrices, integral | lapack, fft, norm},
    {"fft.ifft2", matrices, integral | lapack, fft, norm},
    {"fft.rfft2", matrices, integral | full_floats, fft, MakesComplex, norm},
    {"fft.irfft2", matrices, integral | lapack, fft, norm},
    {"fft.fftn", signals, integral | lapack, fft, rare("dim", AxisList), norm},
    {"fft.ifftn", signals, integral | lapack, fft, rare("dim", AxisList), norm},
    {"fft.rfftn", signals, integral | full_floats, fft, MakesComplex, rare("dim", AxisList), norm},
    {"fft.irfftn", signals, integral | lapack, fft, rare("dim", AxisList), norm},
    {"fft.fftshift", signals, every, fft, rare("dim", AxisList)},
    {"fft.ifftshift", signals, every, fft, rare("dim", AxisList)},
};

constexpr Row neural[] = {
    {"layer_norm", Normalization, floats, functional, Biased, eps},
    {"rms_norm", Normalization, floats, functional, usual("eps", Epsilon)},
    {"group_norm", GroupNormalization, floats, functional, Biased, eps},
    {"conv1d", "cl,ocK|bcl,ocK|bcl,ocK,o", inexact, functional, stride, padding, dilation},
    {"conv2d", "chw,ocKL|bchw,ocKL|bchw,ocKK,o", inexact, functional, stride, padding, dilation},
    {"conv_transpose1d", "cl,coK|bcl,coK,o", inexact, functional, stride, dilation},
    {"conv_transpose2d", "chw,coKL|bchw,coKK,o", inexact, functional, stride, dilation},
    {"avg_pool1d", "cl|bcl", floats, functional, positional(Window), stride, padding, ceil_mode},
    {"avg_pool2d", "chw|bchw", floats, functional, positional(Window), stride, padding, ceil_mode, local(Sum)},
    {"max_pool1d", "cl|bcl", floats, functional, Distinct, positional(Window), stride, padding, ceil_mode},
    {"max_pool2d", "chw|bchw", floats, functional, Distinct, positional(Window), stride, padding, ceil_mode},
    {"adaptive_avg_pool1d", "cl|bcl", floats, functional, positional(Window)},
    {"adaptive_avg_pool2d", "chw|bchw", floats, functional, positional(Window)},
    {"scaled_dot_product_attention", "ld,sd,se|bld,bsd,bsd|bhld,bhsd,bhsd", floats, functional, rare("is_causal", Flag), rare("scale", Scale)},
    {"cosine_similarity", "ij,ij|bij,bij|ij,1j", floats, functional, dim},
    {"pairwise_distance", "i,i|ij,ij", floats, functional, rare("keepdim", Flag)},
    {"mse_loss", alike, floats, aten_only, reduction, local(Conditioned)},
    {"l1_loss", alike, inexact, aten_only, reduction},
    {"smooth_l1_loss", alike, floats, aten_only, reduction, rare("beta", Scale), global(Conditioned)},
    {"huber_loss", alike, floats, aten_only, reduction, rare("delta", Scale), global(Conditioned)},
    {"soft_margin_loss", alike, floats, aten_only, reduction},
    {"binary_cross_entropy_with_logits", alike, floats, aten_only, reduction},
    {"nll_loss", Classification, floats, aten_only, reduction},
    {"cross_entropy_loss", Classification, floats, aten_only, reduction},
};

constexpr Row foreach[] = {
    {"_foreach_add", ForeachBinary, most, function, SeveralResults, InPlace, right_literal, SavesNothing},
    {"_foreach_sub", ForeachBinary, numbers, function, SeveralResults, InPlace, right_literal, SavesNothing},
    {"_foreach_mul", ForeachBinary, most, function, SeveralResults, InPlace, right_literal},
    {"_foreach_div", ForeachBinary, most, function, SeveralResults, InPlace, right_literal, NonZero},
    {"_foreach_maximum", ForeachBinary, real_numbers, function, SeveralResults, InPlace, right_literal},
    {"_foreach_addcmul", ForeachTernary, numbers, function, SeveralResults, InPlace, value},
    {"_foreach_addcdiv", ForeachTernary, inexact, function, SeveralResults, InPlace, NonZero, value},
    {"_foreach_lerp", ForeachTernary, inexact, function, SeveralResults, InPlace},
    {"_foreach_neg", ForeachUnary, numbers, function, SeveralResults, InPlace, SavesNothing},
    {"_foreach_abs", ForeachUnary, numbers, function, SeveralResults, InPlace},
    {"_foreach_sqrt", ForeachUnary, most, function, SeveralResults, InPlace, Positive},
    {"_foreach_norm", ForeachUnary, inexact, function, SeveralResults},
};
// clang-format on

std::vector<Operator> join_groups() {
  std::vector<Operator> operators;
  const auto add = [&](Group group, std::span<const Row> rows) {
    for (const Row& row : rows) operators.emplace_back(row).group = group;
  };
  add(Group::Arithmetic, arithmetic);
  add(Group::Elementary, elementary);
  add(Group::Special, special_functions);
  add(Group::Activation, activations);
  add(Group::Comparison, comparisons);
  add(Group::Bitwise, bitwise);
  add(Group::Conversion, conversions);
  add(Group::Creation, creation);
  add(Group::View, views);
  add(Group::Shape, shapes);
  add(Group::Indexing, indexing);
  add(Group::Reduction, reductions);
  add(Group::Product, products);
  add(Group::Linalg, linear_algebra);
  add(Group::Fourier, fourier);
  add(Group::Neural, neural);
  add(Group::Foreach, foreach);
  return operators;
}

/// The written rows, the derived ones, and then the compositions.
std::vector<Operator> join_derived(std::vector<Operator> operators) {
  std::unordered_map<std::string_view, std::size_t> written;
  for (const Operator& row : operators) written.emplace(row.name, written.size());
  for (const Operator& row : derived_rows()) {
    if (const auto found = written.find(row.name); found != written.end()) {
      operators[found->second].dtypes |= row.dtypes;
    } else {
      operators.push_back(row);
    }
  }
  return operators;
}

std::span<const Operator> all_rows() {
  static const std::vector<Operator> operators = join_derived(join_groups());
  return operators;
}

}  // namespace

std::span<const Operator> catalogue() {
  const auto is_operator = [](const Operator& row) { return row.group < Group::Composed; };
  return {all_rows().begin(), std::ranges::partition_point(all_rows(), is_operator)};
}

std::span<const Operator> compositions() { return all_rows().subspan(catalogue().size()); }

const Operator* find_operator(std::string_view op) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Operator*> rows;
    for (const Operator& row : catalogue()) rows.emplace(row.name, &row);
    return rows;
  }();
  auto found = by_name.find(op);
  if (found == by_name.end() && op.ends_with('_'))
    found = by_name.find(op.substr(0, op.size() - 1));
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace conformance
