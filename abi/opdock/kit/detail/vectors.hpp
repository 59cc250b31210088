// The kit's CPU loops are plain, and the compiler vectorises them for each instruction set.
#pragma once

#include <bit>
#include <cstdint>

namespace od::kit {

static_assert(std::endian::native == std::endian::little);

enum class Vectors : uint8_t { kBaseline, kAvx2, kAvx512 };

// The widest that the processor has. kAvx512 has the byte permutations of VBMI.
Vectors widest_vectors();

#if defined(__x86_64__) && !defined(HWY_COMPILE_ONLY_STATIC)
#define OD_FOR_AVX512 gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx2,bmi2")

template <class Loop>
[[OD_FOR_AVX512, gnu::flatten]] void with_avx512(const Loop& loop) {
  loop();
}
template <class Loop>
[[gnu::target("avx2,bmi2"), gnu::flatten]] void with_avx2(const Loop& loop) {
  loop();
}
#endif

template <class Loop>
[[gnu::flatten, gnu::noinline]] void with_baseline(const Loop& loop) {
  loop();
}

// Arithmetic in 32 bits is fastest on the four bytes of a word in turn: a vector of those needs no
// shuffle to widen or narrow it.
[[gnu::always_inline]] inline uint32_t word_at(const uint8_t* bytes) {
  uint32_t word = 0;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}
[[gnu::always_inline]] inline void set_word(uint8_t* bytes, uint32_t word) {
  __builtin_memcpy(bytes, &word, sizeof word);
}

// The loop should copy what it captures into locals: a store to a byte might change the rest.
template <class Loop>
void vectorised(const Loop& loop) {
#ifdef OD_FOR_AVX512
  const Vectors widest = widest_vectors();
  if (widest == Vectors::kAvx512) return with_avx512(loop);
  if (widest == Vectors::kAvx2) return with_avx2(loop);
#endif
  with_baseline(loop);
}

}  // namespace od::kit
