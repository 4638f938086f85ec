// Matrix products, Fourier transforms, sorts and factorizations. calls.cpp has their launches.

INLINE float multiply_add(float x, float y, float z) { return fmaf(x, y, z); }
INLINE double multiply_add(double x, double y, double z) { return fma(x, y, z); }
template <class T> INLINE Complex<T> multiply_add(Complex<T> x, Complex<T> y, Complex<T> z) {
  return {multiply_add(x.re, y.re, multiply_add(-x.im, y.im, z.re)),
          multiply_add(x.re, y.im, multiply_add(x.im, y.re, z.im))};
}

// A matrix that is read along its length, with the axis that is summed over as its depth.
template <class T> struct Factor {
  const T* data;
  int64 length, depth, length_stride, depth_stride;

  // Neighbouring threads take the axis along which elements are neighbours.
  INLINE void read_tile(T (&tile)[16 * 65], int64 first, int64 first_depth) const {
    for (int item = threadIdx.x; item < 16 * 64; item += 256) {
      const int k = depth_stride == 1 ? item % 16 : item / 64;
      const int i = depth_stride == 1 ? item / 16 : item % 64;
      const bool inside = first + i < length && first_depth + k < depth;
      at(tile, k * 65 + i) =
          inside ? load(data + (first + i) * length_stride + (first_depth + k) * depth_stride) : T();
    }
  }
};

// A block of 256 threads makes 64 by 64 elements of the result, 4 by 4 in each thread.
template <class T>
INLINE void matmul(const T* left, const T* right, T* result, int64 rows, int64 depth, int64 columns,
                   int64 left_batch, int64 left_row, int64 left_column, int64 right_batch,
                   int64 right_row, int64 right_column) {
  __shared__ T left_tile[16 * 65], right_tile[16 * 65];
  const int64 across = (columns + 63) / 64, down = (rows + 63) / 64;
  const int64 batch = blockIdx.x / (across * down);
  const int64 top = blockIdx.x / across % down * 64, side = blockIdx.x % across * 64;
  const Factor<T> a{left + batch * left_batch, rows, depth, left_row, left_column};
  const Factor<T> b{right + batch * right_batch, columns, depth, right_column, right_row};
  const int row = threadIdx.x / 16, column = threadIdx.x % 16;
  T sums[4][4] = {};
  for (int64 first = 0; first < depth; first += 16) {
    a.read_tile(left_tile, top, first);
    b.read_tile(right_tile, side, first);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) {
          sums[i][j] = multiply_add(at(left_tile, k * 65 + row + 16 * i),
                                    at(right_tile, k * 65 + column + 16 * j), sums[i][j]);
        }
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const int64 y = top + row + 16 * i, x = side + column + 16 * j;
      if (y < rows && x < columns) store(result + (batch * rows + y) * columns + x, sums[i][j]);
    }
  }
}

// One stage of Stockham's transform: it joins `radix` transforms of `done` points each.
template <class T>
INLINE void fft_stage(const T* from, T* to, int64 count, int64 length, int64 done, int64 radix,
                      int64 sign) {
  const int64 item = thread_number();
  if (item >= count) return;
  const int64 place = item % length, span = done * radix;
  const T* first = from + (item - place) + place / span * done + place % done;
  const T start = load(first);
  Complex<double> sum = {start.re, start.im};
  for (int64 term = 1; term < radix; ++term) {
    Complex<double> twiddle;
    sincospi(2.0 * sign * (term * (place % span) % span) / span, &twiddle.im, &twiddle.re);
    const T value = load(first + term * (length / radix));
    sum = multiply_add(twiddle, Complex<double>{value.re, value.im}, sum);
  }
  store(to + item, T{decltype(start.re)(sum.re), decltype(start.re)(sum.im)});
}

// One pass of a merge sort of positions: each finds its place by searching the neighbouring run.
template <class T>
INLINE void merge_pass(const T* keys, const int64* from, int64* to, int64 count, int64 length,
                       int64 run, int64 descending) {
  const int64 item = thread_number();
  if (item >= count) return;
  const int64 place = item % length, row = item - place;
  const auto position = [&](int64 index) { return run == 1 ? index : load(from + row + index); };
  const auto precedes = [&](T x, T y) {
    return descending ? y < x || (y == y && x != x) : x < y || (x == x && y != y);
  };
  const bool is_left = place / run % 2 == 0;
  const int64 start = place / (2 * run) * (2 * run);
  const int64 other = lesser(is_left ? start + run : start, length);
  const T key = load(keys + row + position(place));
  int64 low = other, high = lesser(other + run, length);
  while (low < high) {
    const int64 middle = (low + high) / 2;
    const T rival = load(keys + row + position(middle));
    // Of equal keys, those of the left run come first.
    if (is_left ? precedes(rival, key) : !precedes(key, rival)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  store(to + row + start + place % run + (low - other), position(place));
}

// Factorizations. A block takes one matrix, and its threads share the columns or the rows.

template <class T> INLINE T real_of(T x) { return x; }
template <class T> INLINE T real_of(Complex<T> z) { return z.re; }
template <class T> INLINE T conjugate(T x) { return x; }
template <class T> INLINE Complex<T> conjugate(Complex<T> z) { return {z.re, -z.im}; }
template <class T> INLINE T negated(T x) { return -x; }
template <class T> INLINE Complex<T> negated(Complex<T> z) { return {-z.re, -z.im}; }
template <class T> INLINE T size_of(T x) { return x < 0 ? -x : x; }
template <class T> INLINE T size_of(Complex<T> z) { return size_of(z.re) + size_of(z.im); }
template <class T> INLINE T ratio(T x, T y) { return x / y; }
template <class T> INLINE Complex<T> ratio(Complex<T> z, T y) { return {z.re / y, z.im / y}; }
template <class T> INLINE Complex<T> ratio(Complex<T> z, Complex<T> w) {
  const T scale = size_of(w);
  if (scale == 0) return ratio(z, scale);
  w = ratio(w, scale);
  return ratio(ratio(z, scale) * conjugate(w), w.re * w.re + w.im * w.im);
}

template <class T> INLINE void eliminate(const T* from, T* to, int64 order, int64 width) {
  from += blockIdx.x * order * width, to += blockIdx.x * order * width;
  for (int64 item = threadIdx.x; item < order * width; item += blockDim.x) store(to + item, load(from + item));
  for (int64 step = 0; step < order; ++step) {
    __syncthreads();
    int64 best = step;
    for (int64 row = step + 1; row < order; ++row) {
      if (size_of(load(to + row * width + step)) > size_of(load(to + best * width + step))) best = row;
    }
    __syncthreads();
    for (int64 column = step + threadIdx.x; best != step && column < width; column += blockDim.x) {
      const T lower = load(to + best * width + column);
      store(to + best * width + column, load(to + step * width + column));
      store(to + step * width + column, negated(lower));
    }
    __syncthreads();
    const T pivot = load(to + step * width + step);
    for (int64 column = step + 1 + threadIdx.x; size_of(pivot) != 0 && column < width; column += blockDim.x) {
      const T top = negated(load(to + step * width + column));
      for (int64 row = step + 1; row < order; ++row) {
        T* entry = to + row * width + column;
        store(entry, multiply_add(ratio(load(to + row * width + step), pivot), top, load(entry)));
      }
    }
    __syncthreads();
    for (int64 row = step + 1 + threadIdx.x; row < order; row += blockDim.x) store(to + row * width + step, T());
  }
}

template <class T> INLINE void substitute(const T* from, T* to, int64 order, int64 width) {
  const int64 sides = width - order;
  from += blockIdx.x * order * width, to += blockIdx.x * order * sides;
  for (int64 side = threadIdx.x; side < sides; side += blockDim.x) {
    for (int64 row = order; row-- > 0;) {
      T rest = load(from + row * width + order + side);
      for (int64 later = row + 1; later < order; ++later)
        rest = multiply_add(negated(load(from + row * width + later)), load(to + later * sides + side), rest);
      store(to + row * sides + side, ratio(rest, load(from + row * width + row)));
    }
  }
}

template <class T> INLINE void cholesky(const T* from, T* to, int64 order, int64) {
  from += blockIdx.x * order * order, to += blockIdx.x * order * order;
  for (int64 step = 0; step < order; ++step) {
    const auto rest_at = [&](int64 row) {
      T rest = load(from + row * order + step);
      for (int64 before = 0; before < step; ++before)
        rest = multiply_add(negated(load(to + row * order + before)), conjugate(load(to + step * order + before)), rest);
      return rest;
    };
    const auto pivot = real_of(rest_at(step));
    const decltype(pivot) root = sqrt(pivot > 0 ? double(pivot) : -1.0);
    for (int64 row = threadIdx.x; row < order; row += blockDim.x)
      store(to + row * order + step, row < step ? T() : row == step ? T{root} : ratio(rest_at(row), root));
    __syncthreads();
  }
}
