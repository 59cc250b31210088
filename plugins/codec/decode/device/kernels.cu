// The JPEG decoder of shaders/codec, for CUDA.
#include <opdock/cpp/error.hpp>
#include <utility>

#include "codec/decode/cuda_check.hpp"
#include "codec/decode/device/launch.hpp"
#include "opdock/kit/detail/language.cuh"

// A loop, so that `continue` ends the thread's part.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `thread` is declared.
#define EACH_THREAD(thread) for (int thread = THREAD, once = 0; once < 1; ++once)

namespace od::codec::device {
namespace {

using namespace kit;

template <class T>
FN T read(Address at) {
  uint2 pairs[sizeof(T) / 8];
  UNROLLED(k, int{sizeof(T) / 8}) pairs[k] = load<uint2>(at + 8 * k);
  T value;
  memcpy(&value, pairs, sizeof value);
  return value;
}

FN Image image_at(Address at) { return read<Image>(at); }
FN Plane plane_at(Address at) { return read<Plane>(at); }
FN uint load_half(Address at) { return load<uint16_t>(at); }
FN Quad load_changing(Address at) { return __ldcg(reinterpret_cast<const Quad*>(at)); }
FN void store_pair(Address at, uint x, uint y) {
  asm("st.global.wb.v2.u32 [%0], {%1, %2};" ::"l"(at), "r"(x), "r"(y) : "memory");
}
FN uint count_bits(uint word) { return __popc(word); }
FN uint shifted_left(uint high, uint low, uint bits) { return __funnelshift_l(low, high, bits); }

struct Group : Tile {
  Arguments arguments;

  FN Address table_address() const { return arguments.table; }
  FN uint image_count() const { return arguments.images; }
  FN uint take_number(int word) const { return atomicAdd(tile + word, 1); }

  // These may be of the same memory as the tile's words.
  struct [[gnu::may_alias]] Half {
    uint16_t value;
  };
  FN uint tile_half(int index) const { return reinterpret_cast<const Half*>(tile)[index].value; }
  FN void fill_tile_half(int word, int upper, uint value) const {
    reinterpret_cast<Half*>(tile + word)[upper].value = value;
  }
};

template <int kStage>
struct Kernel : Group {
#include "codec/stages.glsl"
};

template <int kStage>
__global__ void __launch_bounds__(kGroupSize) jpeg_stage(const Arguments arguments) {
  __shared__ Quad tile[kTileWords / 4];
  // NOLINTNEXTLINE(clang-diagnostic-missing-field-initializers): the kernel's own start as zeros.
  Kernel<kStage>{{{reinterpret_cast<uint*>(tile)}, arguments}}.run();
}

template <int... kStage>
auto kernel_for(int stage, std::integer_sequence<int, kStage...> /*all*/) {
  constexpr void (*kKernels[])(Arguments) = {jpeg_stage<kStage>...};
  return kKernels[stage];
}

}  // namespace

void launch_cuda(void* stream, int stage, uint groups, Arguments arguments) {
  const auto kernel = kernel_for(stage, std::make_integer_sequence<int, kStages>());
  kernel<<<groups, kGroupSize, 0, static_cast<cudaStream_t>(stream)>>>(arguments);
  check(cudaGetLastError(), "to queue the JPEG decoder");
}

}  // namespace od::codec::device
