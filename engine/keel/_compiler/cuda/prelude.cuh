// What generated kernels share. It includes no header, so NVRTC needs no toolkit.

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

// Neighbouring elements that move in one instruction.
template <class T, int N> struct alignas(sizeof(T) * N) Pack { T lane[N]; };

template <class To, class From> __device__ inline To bits_as(From x) {
  union { From from; To to; } both;
  both.from = x;
  return both.to;
}

// 16-bit floats are kept as their bits, and widened for each operation.
#ifdef __CUDA_ARCH__
__device__ inline float from_float16(u16 x) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
  return wide;
}
__device__ inline u16 to_float16(float x) {
  u16 narrow;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
  return narrow;
}
#endif
__device__ inline float from_bfloat16(u16 x) { return bits_as<float>((u32)x << 16); }
__device__ inline u16 to_bfloat16(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  u16 narrow;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
  return narrow;
#else
  const u32 bits = bits_as<u32>(x);
  return x != x ? (u16)0x7FC0 : (u16)((bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16);
#endif
}

template <class T, class F> __device__ inline T saturated(F x, T lowest, T highest) {
  return x != x ? (T)0 : x <= (F)lowest ? lowest : x >= (F)highest ? highest : (T)x;
}

// Replace *at by change(*at), whatever other threads do to it or to the rest of its word.
template <class T, class F> __device__ inline void update(T* at, F change) {
  if constexpr (sizeof(T) == 8) {
    u64 seen = *(u64*)at, expected;
    do {
      expected = seen;
      seen = atomicCAS((u64*)at, expected, bits_as<u64>(change(bits_as<T>(expected))));
    } while (seen != expected);
  } else {
    u32* const word = (u32*)((u64)at & ~3ull);
    const u32 shift = (u32)((u64)at & 3) * 8, mask = ~0u >> (32 - 8 * sizeof(T)) << shift;
    u32 seen = *word, expected;
    do {
      expected = seen;
      union { u32 whole; T part; } element;
      element.whole = (expected & mask) >> shift;
      element.part = change(element.part);
      seen = atomicCAS(word, expected, (expected & ~mask) | element.whole << shift);
    } while (seen != expected);
  }
}

// Every thread of a group gets the combination of all their values, always in the same order.
// A group is an aligned part of a warp, or else the whole block, and then `partial` is shared memory of its own.
template <int GROUP, class T, class F> __device__ inline T across(T x, F combine, T* partial) {
  constexpr int LANES = GROUP < 32 ? GROUP : 32;
  const u32 mask = ~0u >> (32 - LANES) << (threadIdx.x & 31 & ~(LANES - 1));
#pragma unroll
  for (int distance = LANES / 2; distance; distance /= 2) {
    if constexpr (sizeof(T) < 4) x = combine(x, (T)__shfl_xor_sync(mask, (i32)x, distance));
    else x = combine(x, __shfl_xor_sync(mask, x, distance));
  }
  if constexpr (GROUP > 32) {
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = x;
    __syncthreads();
    x = partial[0];
    for (int warp = 1; warp < GROUP / 32; warp++) x = combine(x, partial[warp]);
  }
  return x;
}
