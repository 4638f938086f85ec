// What every generated kernel starts from. It includes nothing, so that NVRTC needs no headers and
// the simulator's compiler is quick.

#ifndef CHECK_ACCESS
#define CHECK_ACCESS(address, bytes)
#define CHECK_INDEX(index, count)
#endif
#define INLINE __device__ __forceinline__

typedef long long int64;
typedef unsigned long long uint64;
// The bits of a float16 or a bfloat16, which are stored but never computed with.
typedef unsigned short half_bits;

// Memory. The simulator checks each access that goes through these.

template <class T> INLINE T load(const T* place) {
  CHECK_ACCESS(place, sizeof(T));
  return *place;
}

template <class T> INLINE void store(T* place, T value) {
  CHECK_ACCESS(place, sizeof(T));
  *place = value;
}

template <class T, int N> INLINE T& at(T (&array)[N], int index) {
  CHECK_INDEX(index, N);
  return array[index];
}

// Adjacent elements, moved by one instruction where they are all there and aligned.
template <class T, int N> struct alignas(sizeof(T) * N) Pack {
  T items[N];

  INLINE static bool fits(const T* place, int count) {
    return count == N && (uint64)place % sizeof(Pack) == 0;
  }
  INLINE void read(const T* place, int count) {
    if (fits(place, count)) {
      *this = load((const Pack*)place);
    } else {
#pragma unroll
      for (int k = 0; k < N; ++k) items[k] = k < count ? load(place + k) : T();
    }
  }
  INLINE void write(T* place, int count) const {
    if (fits(place, count)) return store((Pack*)place, *this);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k < count) store(place + k, items[k]);
    }
  }
};

// An integer narrower than a word is changed along with the word around it.
template <class T> INLINE void add_to(T* place, T value) {
  unsigned* word = (unsigned*)((uint64)place / 4 * 4);
  const int shift = (int)((uint64)place % 4) * 8;
  const unsigned mask = ((1u << 8 * sizeof(T)) - 1) << shift;
  CHECK_ACCESS(place, sizeof(T));
  for (unsigned seen = *word, old = ~seen; old != seen;) {
    old = seen;
    seen = atomicCAS(word, old, (old & ~mask) | ((old + ((unsigned)value << shift)) & mask));
  }
}
INLINE void add_to(float* place, float value) { atomicAdd(place, value); }
INLINE void add_to(double* place, double value) { atomicAdd(place, value); }
INLINE void add_to(int* place, int value) { atomicAdd(place, value); }
INLINE void add_to(int64* place, int64 value) { atomicAdd((uint64*)place, (uint64)value); }

// Arithmetic that C++ leaves undefined, or defines otherwise than the primitives do.

template <class T> INLINE T quotient(T x, T y) {
  return y == 0 ? x : y < 0 && y == T(-1) ? T(0 - (uint64)x) : T(x / y);
}
template <class T> INLINE T left_over(T x, T y) {
  return y == 0 || (y < 0 && y == T(-1)) ? T(0) : T(x % y);
}
template <class T> INLINE T greater(T x, T y) { return y != y || y > x ? y : x; }
template <class T> INLINE T lesser(T x, T y) { return y != y || y < x ? y : x; }

INLINE float from_bfloat16(half_bits bits) { return __uint_as_float((unsigned)bits << 16); }

INLINE half_bits to_bfloat16(float value) {
  const unsigned bits = __float_as_uint(value);
  return value != value ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

#ifdef __CUDA_ARCH__
INLINE float from_float16(half_bits bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

INLINE half_bits to_float16(float value) {
  half_bits bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif

template <class T> struct alignas(2 * sizeof(T)) Complex {
  T re, im;

  INLINE Complex operator*(Complex z) const { return {re * z.re - im * z.im, re * z.im + im * z.re}; }
};

// Folds over a team: one thread, a warp or a block.

struct Sum {
  template <class T> INLINE static T join(T x, T y) { return T((uint64)x + (uint64)y); }
  INLINE static float join(float x, float y) { return x + y; }
  INLINE static double join(double x, double y) { return x + y; }
};
struct Product {
  template <class T> INLINE static T join(T x, T y) { return T((uint64)x * (uint64)y); }
  template <class T> INLINE static Complex<T> join(Complex<T> x, Complex<T> y) { return x * y; }
  INLINE static float join(float x, float y) { return x * y; }
  INLINE static double join(double x, double y) { return x * y; }
};
struct Max {
  template <class T> INLINE static T join(T x, T y) { return greater(x, y); }
};
struct Min {
  template <class T> INLINE static T join(T x, T y) { return lesser(x, y); }
};

// A float32 sum that also adds up the error of each addition, which Knuth's two-sum gives exactly.
struct LongSum {
  float rounded = 0, lost = 0;

  INLINE void add(float term) {
    const float next = rounded + term, taken = next - rounded;
    lost += (rounded - (next - taken)) + (term - taken);
    rounded = next;
  }
  // An infinity makes the errors NaN.
  INLINE float total() const { return lost == lost ? rounded + lost : rounded; }
};

template <class T> INLINE T from_lane(T value, int lane) {
  return (T)__shfl_sync(0xFFFFFFFF, +value, lane);
}
template <class T> INLINE Complex<T> from_lane(Complex<T> value, int lane) {
  return {from_lane(value.re, lane), from_lane(value.im, lane)};
}

// Every member gets the same total, bit for bit.
template <int Team, class Fold, class T> INLINE T fold_team(T value) {
  if constexpr (Team > 1) {
    const int lane = threadIdx.x % 32;
    for (int step = 16; step > 0; step /= 2) {
      value = Fold::join(value, from_lane(value, lane ^ step));
    }
    value = from_lane(value, 0);
  }
  if constexpr (Team > 32) {
    __shared__ T totals[Team / 32];
    if (threadIdx.x % 32 == 0) at(totals, threadIdx.x / 32) = value;
    __syncthreads();  // The totals are written.
    value = at(totals, 0);
    for (int warp = 1; warp < Team / 32; ++warp) value = Fold::join(value, at(totals, warp));
    __syncthreads();  // The totals are read.
  }
  return value;
}

// The running value at each member, after `carry`, which becomes that of the last member.
template <int Team, class Fold, class T> INLINE T scan_team(T value, T& carry) {
  if constexpr (Team == 1) return carry = Fold::join(carry, value);
  const int lane = threadIdx.x % 32;
  for (int step = 1; step < 32; step *= 2) {
    const T before = from_lane(value, (lane - step) & 31);
    if (lane >= step) value = Fold::join(before, value);
  }
  if constexpr (Team <= 32) {
    value = Fold::join(carry, value);
    carry = from_lane(value, 31);
  } else {
    __shared__ T totals[Team / 32];
    if (lane == 31) at(totals, threadIdx.x / 32) = value;
    __syncthreads();
    for (int warp = 0; warp < Team / 32; ++warp) {
      if (warp == threadIdx.x / 32) value = Fold::join(carry, value);
      carry = Fold::join(carry, at(totals, warp));
    }
    __syncthreads();
  }
  return value;
}

INLINE int64 thread_number() { return (int64)blockIdx.x * blockDim.x + threadIdx.x; }
