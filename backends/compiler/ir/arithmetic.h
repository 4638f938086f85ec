#pragma once

#include <limits>

#include "backends/compiler/ir/builder.h"

/// The elementwise primitives as functions and operators. A `Scalar` takes its partner's type.
namespace conformance::compiler {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline Value abs(Value x) { return apply(Primitive::Abs, {x}); }
inline Value floor(Value x) { return apply(Primitive::Floor, {x}); }
inline Value round(Value x) { return apply(Primitive::Round, {x}); }
inline Value trunc(Value x) { return apply(Primitive::Trunc, {x}); }
inline Value sqrt(Value x) { return apply(Primitive::Sqrt, {x}); }
inline Value exp(Value x) { return apply(Primitive::Exp, {x}); }
inline Value expm1(Value x) { return apply(Primitive::Expm1, {x}); }
inline Value log(Value x) { return apply(Primitive::Log, {x}); }
inline Value log1p(Value x) { return apply(Primitive::Log1p, {x}); }
inline Value sin(Value x) { return apply(Primitive::Sin, {x}); }
inline Value cos(Value x) { return apply(Primitive::Cos, {x}); }
inline Value sinh(Value x) { return apply(Primitive::Sinh, {x}); }
inline Value cosh(Value x) { return apply(Primitive::Cosh, {x}); }
inline Value tanh(Value x) { return apply(Primitive::Tanh, {x}); }
inline Value atan(Value x) { return apply(Primitive::Atan, {x}); }
inline Value asinh(Value x) { return apply(Primitive::Asinh, {x}); }
inline Value erf(Value x) { return apply(Primitive::Erf, {x}); }
inline Value detach(Value x) { return apply(Primitive::Detach, {x}); }
inline Value operator-(Value x) { return apply(Primitive::Neg, {x}); }
inline Value operator~(Value x) { return apply(Primitive::Not, {x}); }

inline Value rem(Value x, Value y) { return apply(Primitive::Rem, {x, y}); }
inline Value pow(Value x, Value y) { return apply(Primitive::Pow, {x, y}); }
inline Value atan2(Value x, Value y) { return apply(Primitive::Atan2, {x, y}); }
inline Value hypot(Value x, Value y) { return apply(Primitive::Hypot, {x, y}); }
inline Value copysign(Value x, Value y) { return apply(Primitive::Copysign, {x, y}); }
inline Value maximum(Value x, Value y) { return apply(Primitive::Max, {x, y}); }
inline Value minimum(Value x, Value y) { return apply(Primitive::Min, {x, y}); }
inline Value equal(Value x, Value y) { return apply(Primitive::Equal, {x, y}); }
inline Value make_complex(Value x, Value y) { return apply(Primitive::Complex, {x, y}); }
inline Value operator+(Value x, Value y) { return apply(Primitive::Add, {x, y}); }
inline Value operator-(Value x, Value y) { return apply(Primitive::Sub, {x, y}); }
inline Value operator*(Value x, Value y) { return apply(Primitive::Mul, {x, y}); }
inline Value operator/(Value x, Value y) { return apply(Primitive::Div, {x, y}); }
inline Value operator&(Value x, Value y) { return apply(Primitive::And, {x, y}); }
inline Value operator|(Value x, Value y) { return apply(Primitive::Or, {x, y}); }
inline Value operator^(Value x, Value y) { return apply(Primitive::Xor, {x, y}); }
inline Value operator<(Value x, Value y) { return apply(Primitive::Less, {x, y}); }
inline Value operator<=(Value x, Value y) { return apply(Primitive::LessEqual, {x, y}); }
inline Value operator>(Value x, Value y) { return y < x; }
inline Value operator>=(Value x, Value y) { return y <= x; }

inline Value equal(Value x, const Scalar& y) { return equal(x, like(x, y)); }
inline Value operator+(Value x, const Scalar& y) { return x + like(x, y); }
inline Value operator-(Value x, const Scalar& y) { return x - like(x, y); }
inline Value operator*(Value x, const Scalar& y) { return x * like(x, y); }
inline Value operator/(Value x, const Scalar& y) { return x / like(x, y); }
inline Value operator<(Value x, const Scalar& y) { return x < like(x, y); }
inline Value operator<=(Value x, const Scalar& y) { return x <= like(x, y); }
inline Value operator>(Value x, const Scalar& y) { return x > like(x, y); }
inline Value operator>=(Value x, const Scalar& y) { return x >= like(x, y); }
inline Value operator+(const Scalar& x, Value y) { return like(y, x) + y; }
inline Value operator-(const Scalar& x, Value y) { return like(y, x) - y; }
inline Value operator*(const Scalar& x, Value y) { return like(y, x) * y; }
inline Value operator/(const Scalar& x, Value y) { return like(y, x) / y; }

inline Value fma(Value x, Value y, Value z) { return apply(Primitive::Fma, {x, y, z}); }
inline Value select(Value test, Value x, Value y) { return apply(Primitive::Select, {test, x, y}); }
inline Value select(Value test, const Scalar& x, Value y) { return select(test, like(y, x), y); }
inline Value select(Value test, Value x, const Scalar& y) { return select(test, x, like(x, y)); }

/// These three also take real values.
inline Value real(Value z) { return is_complex(z.dtype()) ? apply(Primitive::Real, {z}) : z; }
inline Value imag(Value z) {
  return is_complex(z.dtype()) ? apply(Primitive::Imag, {z}) : like(z, 0);
}
inline Value conj(Value z) { return is_complex(z.dtype()) ? apply(Primitive::Conj, {z}) : z; }

/// The value of `x`, with the gradient of `stand_in`.
inline Value surrogate(Value x, Value stand_in) {
  return apply(Primitive::Surrogate, {x, stand_in});
}

/// The number that fills `x`, if it is a constant.
inline const Scalar* constant_of(Value x) {
  return x.primitive() == Primitive::Constant ? &x.node().get<Scalar>() : nullptr;
}

/// Whether `x` is a constant zero, of either sign.
inline bool is_zero(Value x) { return constant_of(x) != nullptr && !constant_of(x)->to_bool(); }

/// -1, 0 or 1 for a real `x`, and 0 for NaN.
inline Value sign(Value x) { return convert(x > 0, x.dtype()) - convert(x < 0, x.dtype()); }

inline Value is_nan(Value x) { return ~equal(x, x); }
inline Value is_infinite(Value x) { return equal(abs(x), infinity); }
inline Value is_finite(Value x) { return abs(x) < infinity; }
inline Value sign_bit(Value x) { return copysign(like(x, 1), x) < 0; }

}  // namespace conformance::compiler
