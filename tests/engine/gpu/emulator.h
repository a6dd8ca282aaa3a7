// What CUDA gives a kernel, for the host's C++ compiler. It includes no header, which keeps compiling quick.

#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static  // Blocks run one after another.

struct Position { unsigned x; };
extern "C" {
extern Position threadIdx, blockIdx;
void __syncthreads();
unsigned long long exchange(unsigned mask, unsigned long long mine, int distance);
void switch_threads();

#define UNARY(name) float name##f(float); double name(double);
#define BINARY(name) float name##f(float, float); double name(double, double);
UNARY(fabs) UNARY(ceil) UNARY(floor) UNARY(rint) UNARY(sqrt) UNARY(cbrt) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log)
UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh)
UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma)
BINARY(fmod) BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(copysign) BINARY(nextafter)
float fmaf(float, float, float);
double fma(double, double, double);
}

inline float from_float16(unsigned short x) { return __builtin_bit_cast(_Float16, x); }
inline unsigned short to_float16(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }

template <class T> T __shfl_xor_sync(unsigned mask, T x, int distance) {
  static_assert(sizeof(T) >= 4);
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &x, sizeof x);
  bits = exchange(mask, bits, distance);
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}

template <class T> T atomicAdd(T* at, T x) {
  const T old = *at;
  *at = old + x;
  return old;
}

// Other threads get a turn first, so that the comparison can fail.
template <class T> T atomicCAS(T* at, T expected, T x) {
  switch_threads();
  const T old = *at;
  if (old == expected) *at = x;
  return old;
}

struct Address {
  void* at;
  template <class T> operator T*() const { return (T*)at; }
};
