// As much of CUDA as the kernels use, for the host's compiler.

SimulatorHooks* hooks;

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
// Blocks run one after another, so they can use the same memory.
#define __shared__ static
#define threadIdx (hooks->thread)
#define blockIdx (hooks->block)
#define blockDim (hooks->block_size)
#define __syncthreads() hooks->barrier(__LINE__)
#define __shfl_sync(mask, value, lane) shuffle(mask, value, lane, __LINE__)
#define CHECK_ACCESS(address, bytes) hooks->check_access(address, bytes)
#define CHECK_INDEX(index, count) hooks->check_index(index, count)

#define UNARY(name) float name##f(float); double name(double);
#define BINARY(name) float name##f(float, float); double name(double, double);
extern "C" {
UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(rint) UNARY(trunc) UNARY(sqrt) UNARY(exp) UNARY(exp2)
UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(sin) UNARY(cos) UNARY(tan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(asinh) UNARY(acosh)
UNARY(atanh) UNARY(erf) BINARY(fmod) BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(copysign)
float fmaf(float, float, float);
double fma(double, double, double);
}

// The angle is reduced to a quarter turn first, so that zeros are exact.
inline void sincospi(double x, double* sine, double* cosine) {
  const double quarters = rint(2 * x), angle = (x - quarters / 2) * 3.14159265358979323846;
  const double values[] = {sin(angle), cos(angle), -sin(angle), -cos(angle)};
  *sine = values[(long long)quarters & 3];
  *cosine = values[((long long)quarters + 1) & 3];
}

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

// A GPU has an instruction for each of these.
inline float from_float16(unsigned short bits) {
  const unsigned shifted = (bits & 0x7FFFu) << 13;
  // The product moves the exponent's bias, and normalises a subnormal.
  const float size = (bits & 0x7C00) == 0x7C00 ? __uint_as_float(shifted | 0x7F800000)
                                               : __uint_as_float(shifted) * 0x1p112f;
  return bits & 0x8000 ? -size : size;
}

inline unsigned short to_float16(float value) {
  const unsigned sign = __float_as_uint(value) >> 16 & 0x8000;
  const float size = fabsf(value);
  if (!(size < 65520)) return sign | (size != size ? 0x7E00 : 0x7C00);
  // Beside one half, the last place of a float is that of a subnormal float16.
  if (size < 0x1p-14f) return sign | (__float_as_uint(size + 0.5f) - 0x3F000000);
  const unsigned bits = __float_as_uint(size) - (112u << 23);
  return sign | (bits + 0xFFF + (bits >> 13 & 1)) >> 13;
}

template <class T> T shuffle(unsigned mask, T value, int lane, int site) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = hooks->shuffle(mask, bits, lane, site);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// A thread gives way only at a barrier or a shuffle, so these are atomic as they stand.
template <class T> void atomicAdd(T* place, T value) {
  CHECK_ACCESS(place, sizeof(T));
  *place += value;
}
inline unsigned atomicCAS(unsigned* place, unsigned expected, unsigned value) {
  const unsigned old = *place;
  if (old == expected) *place = value;
  return old;
}

// Braces evaluate the arguments in order.
struct Invocation {
  template <class Kernel, class... Values> Invocation(Kernel kernel, Values... values) { kernel(values...); }
};
template <class... Parameters> void invoke(void (*kernel)(Parameters...), const long long* arguments) {
  Invocation{kernel, (Parameters)*arguments++...};
}
#define ENTRY(kernel) extern "C" void run_##kernel(const long long* arguments) { invoke(kernel, arguments); }
