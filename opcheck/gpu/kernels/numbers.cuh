// The stored types, and packs of them that move in one instruction. Arithmetic is never done in 16 bits.
#pragma once
#include "platform.cuh"

struct f16 {
  u16 bits;
};

struct bf16 {
  u16 bits;
};

template <class A, class B>
constexpr bool SAME = false;
template <class A>
constexpr bool SAME<A, A> = true;

DEVICE float infinity() { return bit_cast<float>(0x7f800000u); }

DEVICE i64 lesser(i64 a, i64 b) { return a < b ? a : b; }

// Unlike fminf and fmaxf, this keeps a NaN.
DEVICE float clamp(float value, float low, float high) {
  return value < low ? low : value > high ? high : value;
}

template <class T>
DEVICE auto widen(T stored) {
  if constexpr (SAME<T, f16>) return half_to_float(stored.bits);
  else if constexpr (SAME<T, bf16>) return bit_cast<float>(u32(stored.bits) << 16);
  else if constexpr (SAME<T, double>) return stored;
  else return float(stored);
}

// To nearest, ties to even.
template <class T>
DEVICE T narrow(float value) {
  if constexpr (SAME<T, f16>) {
    return {float_to_half(value)};
  } else if constexpr (SAME<T, bf16>) {
    // The carry would turn a NaN with a small payload into infinity, and one of all ones into zero.
    const u32 bits = bit_cast<u32>(value);
    return {u16(value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
  } else if constexpr (SAME<T, i8>) {
    return i8(rintf(fminf(fmaxf(value, -127.0f), 127.0f)));
  } else {
    return T(value);
  }
}

template <class T>
DEVICE u32 narrow_pair(float low, float high) {
#if __CUDA_ARCH__ >= 800 && defined(__CUDACC_RTC__)
  u32 pair;
  if constexpr (SAME<T, f16>) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#else
  return narrow<T>(low).bits | u32(narrow<T>(high).bits) << 16;
#endif
}

template <class T, int V, bool PAIRED = sizeof(T) == 2 && (V > 1)>
struct alignas(sizeof(T) * V) Pack {
  T items[V];

  DEVICE auto operator[](int i) const { return widen(items[i]); }

  DEVICE void set(const float (&values)[V]) {
    UNROLL for (int i = 0; i < V; ++i) items[i] = narrow<T>(values[i]);
  }
};

// As whole words, or each 16-bit item would take a register of its own.
template <class T, int V>
struct alignas(sizeof(T) * V) Pack<T, V, true> {
  u32 pairs[V / 2];

  DEVICE float operator[](int i) const {
    const u32 pair = pairs[i / 2];
    if constexpr (SAME<T, bf16>) return bit_cast<float>(i % 2 ? pair & 0xffff0000u : pair << 16);
    else return half_to_float(u16(i % 2 ? pair >> 16 : pair));
  }

  DEVICE void set(const float (&values)[V]) {
    UNROLL for (int i = 0; i < V / 2; ++i) pairs[i] = narrow_pair<T>(values[2 * i], values[2 * i + 1]);
  }
};

template <int V, class T>
DEVICE Pack<T, V> load(const T* address) {
  return *reinterpret_cast<const Pack<T, V>*>(address);
}

template <int V, class T>
DEVICE void store(T* address, const float (&values)[V]) {
  Pack<T, V> pack;
  pack.set(values);
  *reinterpret_cast<Pack<T, V>*>(address) = pack;
}

// For an optional operand: `neutral` stands in where there is none.
template <int V, class T>
DEVICE void load_or(float neutral, const T* operand, i64 at, float (&values)[V]) {
  if (operand) {
    const auto pack = load<V>(operand + at);
    UNROLL for (int i = 0; i < V; ++i) values[i] = pack[i];
  } else {
    UNROLL for (int i = 0; i < V; ++i) values[i] = neutral;
  }
}
