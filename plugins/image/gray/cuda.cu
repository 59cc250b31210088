#include "common/cuda/bytes.cuh"
#include "image/gray/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 8;

// A lane makes 16 bytes of output.
template <class T>
constexpr int kPixels = 16 / sizeof(T);

// Every pixel lies in two half-words, and dp2a weighs a half-word's bytes in one instruction.
template <int kWords>
__device__ __forceinline__ uint32_t weigh(const uint32_t (&words)[kWords], int first,
                                          LumaWeights weights) {
  const auto add = [&](int half, uint32_t pair, uint32_t sum) {
    return half % 2 == 0 ? __dp2a_lo(pair, words[half / 2], sum)
                         : __dp2a_hi(pair, words[half / 2], sum);
  };
  const bool even = first % 2 == 0;
  const uint32_t front = even ? weights.red | weights.green << 16 : weights.red << 16;
  const uint32_t back = even ? weights.blue : weights.green | weights.blue << 16;
  return add(first / 2 + 1, back, add(first / 2, front, 0x8000));
}

template <class T, int kChannels>
__global__ void __launch_bounds__(kWarps* kWarp)
    gray(const __grid_constant__ Jobs<Strips> jobs, LumaWeights weights) {
  __shared__ WarpWriter<4> writers[kWarps];
  if (warp_in_grid() >= jobs.warps) return;
  const Strips job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), 1, kPixels<T> * kWarp);
  const int pixels = static_cast<int>(min(job.x.width - strip.left, int64_t{kPixels<T> * kWarp}));

  Window<4 * kChannels> window;
  if (kPixels<T> * lane() < pixels) {
    const int64_t first = (strip.left + kPixels<T> * lane()) * kChannels * sizeof(T);
    window.fetch(job.x.row(strip.image, strip.top) + first, job.bounds);
  }
  uint32_t words[4 * kChannels];
  window.read(words);

  uint32_t results[4];
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    if constexpr (std::is_same_v<T, float>) {
      const auto channel = [&](int n) { return __uint_as_float(words[kChannels * k + n]); };
      results[k] = __float_as_uint(luma(weights, channel(0), channel(1), channel(2)));
    } else {
      uint32_t sums[4];
#pragma unroll
      for (int n = 0; n < 4; ++n) sums[n] = weigh(words, kChannels * (4 * k + n), weights);
      results[k] = pick_bytes(sums, 2, 6, 10, 14);
    }
  }
  writers[warp_in_block()].write(job.y.row(strip.image, strip.top) + strip.left * sizeof(T),
                                 results, pixels * sizeof(T));
}

template <class T, int kChannels>
void queue(Call call, Weights weights) {
  JobList<Strips> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Input source = call.input(0, sample);
    if (source.shape(-1) != kChannels) continue;
    Images x(source);
    Images y(call.output(0, sample));
    join_rows(x, sizeof(T), y, sizeof(T));
    add_strips(jobs, x, y, source, x.width, 1, kPixels<T> * kWarp);
  }
  jobs.launch(gray<T, kChannels>, kWarps, luma_of(weights));
}

}  // namespace

// One launch, or two for a batch that mixes RGB and RGBA.
void gray_cuda(Call call, Weights weights) {
  const bool is_float = call.input(0).item_size() == sizeof(float);
  (is_float ? queue<float, 3> : queue<uint8_t, 3>)(call, weights);
  (is_float ? queue<float, 4> : queue<uint8_t, 4>)(call, weights);
}

}  // namespace od::image
