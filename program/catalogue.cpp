#include "program/catalogue.h"

#include <unordered_map>
#include <vector>

#include "program/catalogue_row.h"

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
    {"add", Binary, every, written("+"), writable, any_literal, SavesNothing, alpha},
    {"sub", Binary, every - DType::Bool, written("-"), writable, any_literal, SavesNothing, alpha},
    {"rsub", Binary, every - DType::Bool, function, right_literal, SavesNothing, alpha},
    {"mul", Binary, every, written("*"), writable, any_literal},
    {"div", Binary, most, written("/"), writable, any_literal, Divides, NonZero, only_for(real_numbers, one_of("rounding_mode", "floor|trunc"))},
    {"true_divide", Binary, most, both, writable, right_literal, NonZero},
    {"floor_divide", Binary, real_numbers, written("//"), writable, any_literal, Divides, NoBackward, NonZero},
    {"remainder", Binary, real_numbers, written("%"), writable, any_literal, Divides, NonZero},
    {"fmod", Binary, real_numbers, both, writable, right_literal, Divides, NonZero},
    {"pow", Binary, numbers, written("**"), writable, any_literal, Positive},
    {"float_power", Binary, most, both, any_literal, Positive},
    {"neg", Unary, every - DType::Bool, written("-"), writable, SavesNothing},
    {"reciprocal", Unary, most, both, writable, NonZero},
    {"square", Unary, most, both, writable},
    {"addcmul", Ternary, numbers, both, writable, Promotes, value},
    {"addcdiv", Ternary, inexact, both, writable, Promotes, NonZero, value},
    {"lerp", Lerp, inexact, both, writable},
    {"abs", Unary, every - DType::Bool, both, writable},
    {"angle", Unary, most, both, Out},
    {"sgn", Unary, every, both, writable},
    {"sign", Unary, reals, both, writable},
    {"copysign", Binary, reals, both, writable, right_literal},
    {"complex", Binary, full_floats | DType::Float16, function, Out, MakesComplex, SavesNothing},
    {"polar", Binary, full_floats, function, Out, MakesComplex, NonNegative},
    {"floor", Unary, real_numbers, both, writable},
    {"ceil", Unary, real_numbers, both, writable},
    {"round", Unary, real_numbers, both, writable, only_for(floats, rare("decimals", Offset))},
    {"trunc", Unary, real_numbers, both, writable},
    {"frac", Unary, floats, both, writable},
    {"nan_to_num", Unary, most, both, writable, NoComplexBackward, rare("nan", Real), usual("posinf", Real), usual("neginf", Real)},
};

constexpr Row elementary[] = {
    {"exp", Unary, most, both, writable},
    {"exp2", Unary, most, both, writable},
    {"expm1", Unary, most, both, writable},
    {"log", Unary, most, both, writable, Positive},
    {"log2", Unary, most, both, writable, Positive},
    {"log10", Unary, most, both, writable, Positive},
    {"log1p", Unary, most, both, writable, Positive},
    {"sqrt", Unary, most, both, writable, Positive},
    {"rsqrt", Unary, most, both, writable, Positive},
    {"sin", Unary, most, both, writable},
    {"cos", Unary, most, both, writable},
    {"tan", Unary, most, both, writable},
    {"sinh", Unary, most, both, writable},
    {"cosh", Unary, most, both, writable},
    {"tanh", Unary, most, both, writable},
    {"asin", Unary, most, both, writable, Unit},
    {"acos", Unary, most, both, writable, Unit},
    {"atan", Unary, most, both, writable},
    {"asinh", Unary, most, both, writable},
    {"acosh", Unary, most, both, writable, AboveOne},
    {"atanh", Unary, most, both, writable, Unit},
    {"sigmoid", Unary, most, both, writable},
    {"atan2", Binary, reals, both, writable, Promotes},
    {"hypot", Binary, floats, both, writable, Promotes},
};

constexpr Row special_functions[] = {
    {"erf", Unary, reals, both, writable},
    {"erfc", Unary, reals, both, writable},
    {"erfinv", Unary, reals, both, writable, Unit},
    {"lgamma", Unary, reals, both, writable, Positive},
    {"digamma", Unary, reals, both, writable, Positive},
    {"i0", Unary, reals, both, writable},
    {"sinc", Unary, most, both, writable},
    {"logit", Unary, reals, both, writable, Probability, eps},
    {"deg2rad", Unary, reals, both, writable},
    {"rad2deg", Unary, reals, both, writable},
    {"logaddexp", Binary, inexact, both, Out, Promotes},
    {"logaddexp2", Binary, floats, both, Out, Promotes},
    {"xlogy", Binary, reals, both, InPlace, any_literal, Positive},
    {"ldexp", Binary, most, both, Promotes, Bits},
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
    {"relu", Unary, real_numbers, both, InPlace},
    {"relu6", Unary, real_numbers, functional},
    {"gelu", Unary, floats, functional, one_of("approximate", "none|tanh")},
    {"silu", Unary, inexact, functional, NoComplexBackward},
    {"mish", Unary, floats, functional},
    {"elu", Unary, floats, functional, rare("alpha", Scale)},
    {"celu", Unary, floats, functional, rare("alpha", Scale)},
    {"selu", Unary, floats, functional},
    {"leaky_relu", Unary, floats, functional, usual("negative_slope", Real)},
    {"softplus", Unary, floats, functional, rare("beta", Scale), rare("threshold", Scale)},
    {"hardtanh", Unary, real_numbers - DType::UInt8, functional, rare("max_val", Scale)},
    {"hardsigmoid", Unary, floats, functional},
    {"hardswish", Unary, floats, functional},
    {"hardshrink", Unary, floats, functional, rare("lambd", Scale)},
    {"softshrink", Unary, floats, functional, rare("lambd", Scale)},
    {"threshold", Unary, real_numbers, functional, positional(Factor), positional(Factor)},
    {"log_sigmoid", Unary, floats, aten_only},
    {"glu", "2|4|i2|i4|bi6", floats, functional},
    {"prelu", "i,1|ij,j|bij,i", floats, functional},
    {"softmax", Unary, floats, both, positional(Axis), wider_dtype},
    {"log_softmax", Unary, floats, both, positional(Axis), wider_dtype},
};

constexpr Row comparisons[] = {
    {"eq", Binary, every, written("=="), writable, right_literal},
    {"ne", Binary, every, written("!="), writable, right_literal},
    {"lt", Binary, reals, written("<"), writable, right_literal},
    {"le", Binary, reals, written("<="), writable, right_literal},
    {"gt", Binary, reals, written(">"), writable, right_literal},
    {"ge", Binary, reals, written(">="), writable, right_literal},
    {"isclose", Binary, most, both, rare("rtol", Scale), usual("atol", Scale), rare("equal_nan", Flag)},
    {"isnan", Unary, every, both},
    {"isinf", Unary, every, both},
    {"isfinite", Unary, every, both},
    {"isposinf", Unary, reals, both, Out},
    {"isneginf", Unary, reals, both, Out},
    {"isreal", Unary, every, both},
    {"signbit", Unary, reals, both, Out},
    {"maximum", Binary, reals, both, Out, Promotes},
    {"minimum", Binary, reals, both, Out, Promotes},
    {"fmax", Binary, reals, both, Out, Promotes},
    {"fmin", Binary, reals, both, Out, Promotes},
    {"clamp", Clamp, real_numbers, both, writable, Promotes},
    {"clamp_min", Binary, real_numbers, both, writable, right_literal},
    {"clamp_max", Binary, real_numbers, both, writable, right_literal},
    {"heaviside", Binary, reals, both, writable, NoBackward},
    {"where", Where, every, function, any_literal},
    {"masked_fill", MaskedFill, every, both, InPlace},
};

constexpr Row bitwise[] = {
    {"logical_and", Binary, most, both, writable, Promotes},
    {"logical_or", Binary, most, both, writable, Promotes},
    {"logical_xor", Binary, most, both, writable, Promotes},
    {"logical_not", Unary, most, both, writable},
    {"bitwise_and", Binary, integral, written("&"), writable, any_literal},
    {"bitwise_or", Binary, integral, written("|"), writable, any_literal},
    {"bitwise_xor", Binary, integral, written("^"), writable, any_literal},
    {"bitwise_not", Unary, integral, written("~"), writable},
    {"bitwise_left_shift", Binary, integers, both, writable, any_literal, Bits},
    {"bitwise_right_shift", Binary, integers, both, writable, any_literal, Bits},
    {"gcd", Binary, integers, both, writable, Promotes, Divides},
    {"lcm", Binary, integers, both, writable, Promotes, Divides},
};

constexpr Row conversions[] = {
    {"to", Unary, every, method, Converts, SavesNothing, positional(AnyDType), rare("copy", Flag)},
    {"clone", Unary, every, both, SavesNothing, format},
    {"contiguous", Unary, every, method, SavesNothing},
    {"conj_physical", Unary, every, both, writable, SavesNothing},
    {"resolve_conj", Unary, every, both, SavesNothing},
    {"resolve_neg", Unary, every, both, SavesNothing},
    {"copy_", Copy, every, method, Converts, SavesNothing},
    {"fill_", Unary, every, method, SavesNothing, positional(Factor)},
    {"zero_", Unary, every, method, SavesNothing},
    {"item", "|1", most, method, BreaksGraph},
};

constexpr Row creation[] = {
    {"tensor", Constant, most, function, own_dtype},
    {"scalar_tensor", Nullary, most, function, positional(Factor), own_dtype},
    {"full", Sized, every, function, positional(Factor), own_dtype},
    {"zeros", Sized, every, function, own_dtype},
    {"ones", Sized, every, function, own_dtype},
    {"full_like", Unary, every, function, ReadsShapeOnly, positional(Factor), wider_dtype},
    {"zeros_like", Unary, every, function, ReadsShapeOnly, any_dtype, format},
    {"ones_like", Unary, every, function, ReadsShapeOnly, any_dtype, format},
    {"arange", Range, real_numbers, function, own_dtype},
    {"linspace", Nullary, inexact, function, positional(Real), positional(Real), positional(Length), own_dtype},
    {"eye", Nullary, most, function, positional(Length), own_dtype},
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
    {"cat", Concatenate, every, function, Out, Promotes, SavesNothing},
    {"stack", Stack, every, function, Out, Promotes, SavesNothing, usual("dim", NewAxis)},
    {"hstack", Stack, every, function, Promotes, SavesNothing},
    {"vstack", Stack, every, function, Promotes, SavesNothing},
    {"dstack", Stack, every, function, Promotes, SavesNothing},
    {"flip", Unary, most, both, SavesNothing, positional(AxisList)},
    {"fliplr", matrices, most, both, SavesNothing},
    {"flipud", signals, most, both, SavesNothing},
    {"rot90", matrices, most, both, SavesNothing, positional(Offset)},
    {"roll", Roll, every, both, SavesNothing},
    {"repeat", Repeat, every, method, SavesNothing},
    {"tile", Repeat, every, both, SavesNothing},
    {"repeat_interleave", Unary, most, both, positional(Window), dim},
    {"pad", Pad, most, functional},
    {"tril", matrices, every, both, writable, SavesNothing, usual("diagonal", Offset)},
    {"triu", matrices, every, both, writable, SavesNothing, usual("diagonal", Offset)},
    {"diag", "i|ij", every, both, SavesNothing, usual("diagonal", Offset)},
    {"diag_embed", "i|ij", every, both, SavesNothing, usual("offset", Offset)},
    {"select_scatter", SelectScatter, every, both, NoComplexBackward, SavesNothing},
    {"slice_scatter", SliceScatter, every, both, NoComplexBackward, SavesNothing},
    {"diagonal_scatter", DiagonalScatter, every, both, SavesNothing},
    {"pixel_shuffle", "4ij|b4ij", most, functional, positional(Window)},
    {"pixel_unshuffle", "c24|bc42|c36", most, functional, positional(Window)},
};

constexpr Row indexing[] = {
    {"index", Index, every, {.symbol = "[]"}, BreaksGraph},
    {"index_put", IndexPut, most, both, InPlace},
    {"index_select", IndexSelect, every, both, Out},
    {"index_add", IndexUpdate, most, both, writable, Accumulates, alpha},
    {"index_copy", IndexUpdate, most, both, writable},
    {"index_fill", IndexFill, most, both, InPlace},
    {"gather", Gather, most, both, Out},
    {"scatter", Scatter, most, both, writable, LiteralRight},
    {"scatter_add", Scatter, most, both, writable, Accumulates},
    {"scatter_reduce", Scatter, real_numbers, both, InPlace, Accumulates, positional(Word, "sum|prod|mean|amax|amin"), rare("include_self", Flag)},
    {"take", Take, most, both, Out},
    {"masked_select", MaskedSelect, most, both, BreaksGraph},
    {"masked_scatter", MaskedScatter, most, both, InPlace},
    {"nonzero", Unary, every, both, BreaksGraph},
    {"embedding", Embedding, floats, function},
};

constexpr Row reductions[] = {
    {"sum", Unary, most, both, Out, SavesNothing, dims, keepdim, wider_dtype},
    {"nansum", Unary, reals, both, dims, keepdim, wider_dtype},
    {"mean", Unary, inexact, both, Out, SavesNothing, dims, keepdim, wider_dtype},
    {"nanmean", Unary, floats, both, dims, keepdim},
    {"prod", Unary, most, both, dim, keepdim, wider_dtype},
    {"var", signals, inexact, both, dims, keepdim, rare("correction", Count)},
    {"std", signals, inexact, both, dims, keepdim, rare("correction", Count)},
    {"var_mean", signals, inexact, function, SeveralResults, dims, keepdim, rare("correction", Count)},
    {"std_mean", signals, inexact, function, SeveralResults, dims, keepdim, rare("correction", Count)},
    {"logsumexp", Unary, most, both, Out, positional(Axes), rare("keepdim", Flag)},
    {"linalg.vector_norm", Unary, inexact, linalg, Out, usual("ord", Order), dims, keepdim},
    {"dist", Binary, inexact, both, Promotes, usual("p", Order)},
    {"amax", Unary, reals, both, Out, dims, keepdim},
    {"amin", Unary, reals, both, Out, dims, keepdim},
    {"aminmax", Unary, reals, both, SeveralResults, dim, keepdim},
    {"max", Unary, reals, both, SeveralResults, Distinct, dim, keepdim},
    {"min", Unary, reals, both, SeveralResults, Distinct, dim, keepdim},
    {"argmax", Unary, real_numbers, both, Distinct, rare("dim", Axis), keepdim},
    {"argmin", Unary, real_numbers, both, Distinct, rare("dim", Axis), keepdim},
    {"median", Unary, real_numbers, both, SeveralResults, Distinct, dim, keepdim},
    {"kthvalue", signals, real_numbers, both, SeveralResults, Distinct, positional(Window), dim, keepdim},
    {"topk", signals, real_numbers, both, SeveralResults, Distinct, positional(Window), dim, rare("largest", Flag)},
    {"sort", Unary, reals, both, SeveralResults, Distinct, dim, rare("descending", Flag)},
    {"argsort", Unary, reals, both, Distinct, dim, rare("descending", Flag)},
    {"any", Unary, every, both, dims, keepdim},
    {"all", Unary, every, both, dims, keepdim},
    {"count_nonzero", Unary, every, both, dims},
    {"trace", "ij|ii", numbers, both},
    {"cumsum", Unary, most, both, writable, SavesNothing, positional(Axis), wider_dtype},
    {"cumprod", Unary, most, both, writable, positional(Axis), wider_dtype},
    {"logcumsumexp", Unary, floats, both, positional(Axis)},
    {"cummax", Unary, reals, both, SeveralResults, Distinct, positional(Axis)},
    {"cummin", Unary, reals, both, SeveralResults, Distinct, positional(Axis)},
    {"diff", signals, most, both, rare("n", Window), dim},
};

constexpr Row products[] = {
    {"mm", "ij,jk", numbers, both, Out},
    {"bmm", "bij,bjk", numbers, both, Out},
    {"matmul", "ij,jk|ij,j|j,jk|j,j|bij,jk|bij,bjk|ij,bjk|bij,1jk|abij,bjk", numbers, written("@")},
    {"mv", "ij,j", numbers, both, Out},
    {"dot", "i,i", numbers, both, Out},
    {"vdot", "i,i", numbers, both, Out},
    {"inner", "i,i|ij,kj|ij,j", numbers, both},
    {"outer", "i,j", most, both, Out},
    {"kron", "i,J|ij,KL", most, both},
    {"addmm", "ik,ij,jk|k,ij,jk|,ij,jk", numbers, both, writable, beta, alpha},
    {"addmv", "i,ij,j|,ij,j", numbers, both, writable, beta, alpha},
    {"addr", "ij,i,j|j,i,j", numbers, both, writable, beta, alpha},
    {"addbmm", "ik,bij,bjk|k,bij,bjk", numbers, both, beta, alpha},
    {"baddbmm", "bik,bij,bjk|k,bij,bjk", numbers, both, writable, beta, alpha},
    {"linear", "j,kj|ij,kj|ij,kj,k|bij,kj,k", numbers, functional},
    {"einsum", Einsum, numbers, function, "ij,jk|ij,ij|ij,kj|bij,bjk|bij,j|i,j|ii|ij|bij|ij,j,jk"},
    {"linalg.cross", "3,3|i3,i3|i3,13", numbers, linalg},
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
    {"avg_pool2d", "chw|bchw", floats, functional, positional(Window), stride, padding, ceil_mode},
    {"max_pool1d", "cl|bcl", floats, functional, Distinct, positional(Window), stride, padding, ceil_mode},
    {"max_pool2d", "chw|bchw", floats, functional, Distinct, positional(Window), stride, padding, ceil_mode},
    {"adaptive_avg_pool1d", "cl|bcl", floats, functional, positional(Window)},
    {"adaptive_avg_pool2d", "chw|bchw", floats, functional, positional(Window)},
    {"scaled_dot_product_attention", "ld,sd,se|bld,bsd,bsd|bhld,bhsd,bhsd", floats, functional, rare("is_causal", Flag), rare("scale", Scale)},
    {"cosine_similarity", "ij,ij|bij,bij|ij,1j", floats, functional, dim},
    {"pairwise_distance", "i,i|ij,ij", floats, functional, rare("keepdim", Flag)},
    {"mse_loss", alike, floats, aten_only, reduction},
    {"l1_loss", alike, inexact, aten_only, reduction},
    {"smooth_l1_loss", alike, floats, aten_only, reduction, rare("beta", Scale)},
    {"huber_loss", alike, floats, aten_only, reduction, rare("delta", Scale)},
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

}  // namespace

std::span<const Operator> catalogue() {
  static const std::vector<Operator> operators = join_groups();
  return operators;
}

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
