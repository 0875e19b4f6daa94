// All that differs between CUDA and HIP. The build defines WAVE, which HIP no longer gives as a constant.
#pragma once

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

#define DEVICE __device__ __forceinline__
// Without the 1, ptxas may spill a register or two to fit more blocks.
#define KERNEL(threads) __global__ void __launch_bounds__(threads, 1)

using i8 = signed char;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using i64 = long long;
using u64 = unsigned long long;

template <class To, class From>
DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  union {
    From from;
    To to;
  } both = {from};
  return both.to;
}

#if defined(__CUDACC_RTC__)

DEVICE u32 shuffle_xor(u32 word, int mask) { return __shfl_xor_sync(~0u, word, mask); }

DEVICE void prefetch(const void* address) { asm volatile("prefetch.L2 [%0];" ::"l"(address)); }

DEVICE float half_to_float(u16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

DEVICE u16 float_to_half(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

// A product that is never fused into the addition that follows it.
DEVICE double rounded_product(double a, double b) { return __dmul_rn(a, b); }

#elif defined(__HIP__)

// The _sync forms are absent before ROCm 6.2, and a wave runs in lockstep without them.
DEVICE u32 shuffle_xor(u32 word, int mask) { return __shfl_xor(word, mask); }

DEVICE void prefetch(const void*) {}

DEVICE float half_to_float(u16 bits) { return bit_cast<_Float16>(bits); }

DEVICE u16 float_to_half(float value) { return bit_cast<u16>(_Float16(value)); }

DEVICE double rounded_product(double a, double b) {
#pragma clang fp contract(off)
  return a * b;
}

#endif

#if defined(__CUDACC_RTC__) || defined(__HIP__)

#define UNROLL _Pragma("unroll")

DEVICE void* dynamic_shared() {
  extern __shared__ float4 memory[];
  return memory;
}

#endif
