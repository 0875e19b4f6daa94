// CUDA's execution model on a CPU, for the tests. host.cpp schedules the threads.
#pragma once

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define UNROLL  // it would change no result, and multiply the time to compile

struct Index {
  unsigned x, y;
};

extern "C" {
extern Index threadIdx, blockIdx, blockDim;
extern int WAVE;  // a constant on a GPU; here one build serves both widths
void __syncthreads();
unsigned shuffle_xor(unsigned word, int mask);
void* dynamic_shared();
}

#ifndef EMULATOR_HOST
extern "C" {
float erff(float), expf(float), expm1f(float), logf(float), sqrtf(float), rintf(float), fabsf(float);
float fminf(float, float), fmaxf(float, float), fmaf(float, float, float);
double sqrt(double), floor(double), fabs(double);
}

inline float rsqrtf(float value) { return 1 / sqrtf(value); }
inline float __fdividef(float a, float b) { return a / b; }
inline double rounded_product(double a, double b) { return a * b; }

// A read, so that AddressSanitizer sees a hint that strays outside its tensor.
inline void prefetch(const void* address) { (void)*static_cast<const volatile char*>(address); }

typedef short Halves __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));
inline float half_to_float(unsigned short bits) { return __builtin_ia32_vcvtph2ps(Halves{short(bits)})[0]; }
inline unsigned short float_to_half(float value) { return __builtin_ia32_vcvtps2ph(Floats{value}, 0)[0]; }

// A parameter as NumPy would describe it: its kind, then its size.
template <class T>
constexpr char KIND = 'V';
template <class T>
constexpr char KIND<T*> = 'u';
template <> constexpr char KIND<unsigned long long> = 'u';
template <> constexpr char KIND<long long> = 'i';
template <> constexpr char KIND<float> = 'f';
template <> constexpr char KIND<bool> = 'b';

template <class... Parameters>
int describe(void (*)(Parameters...), char* text) {
  int length = 0;
  ((text[length++] = KIND<Parameters>, text[length++] = sizeof(Parameters)), ...);
  return length;
}

template <class T>
T take(const char*& cursor) {
  T value;
  __builtin_memcpy(&value, cursor, sizeof value);
  cursor += sizeof value;
  return value;
}

template <class... Parameters>
void invoke(void (*kernel)(Parameters...), const char* cursor) {
  // Braces, because they alone fix the order in which the arguments are taken.
  struct InOrder {
    InOrder(void (*kernel)(Parameters...), Parameters... arguments) { kernel(arguments...); }
  };
  InOrder{kernel, take<Parameters>(cursor)...};
}

#define EXPORT extern "C" __attribute__((visibility("default")))

// The kernels' __shared__ arrays are the only statics of their library, and on a GPU they do not start as zeros.
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];
EXPORT __attribute__((no_sanitize("address", "bounds"))) void poison_shared() {
  char* start = __bss_start;
  unsigned long count = _end - __bss_start;
  asm volatile("rep stosb" : "+D"(start), "+c"(count) : "a"(0xff) : "memory");
}
#endif
