#include "codec/decode/cuda/place.hpp"
#include "codec/decode/orientation.hpp"
#include "common/cuda/jobs.cuh"
#include "common/luma.hpp"

namespace od::codec {
namespace {

using namespace od::gpu;

constexpr int kWarps = 8;
constexpr uint32_t kPixelsPerWarp = 1024;

struct Job {
  const uint8_t* from;  // the upright image's first pixel
  uint8_t* to;
  int64_t down, right;
  uint32_t width, pixels;
  bool is_gray, is_copy;
  uint32_t first_warp;
};

// `from` is aligned to a word, and the words are cut anew where `to` is not.
__device__ __forceinline__ void copy(uint8_t* __restrict__ to, const uint8_t* __restrict__ from,
                                     int bytes) {
  const int head = min(bytes, (4 - misalignment(to, 4)) % 4);
  const int words = (bytes - head) / 4;
  const auto* source = reinterpret_cast<const uint32_t*>(from);
  auto* target = reinterpret_cast<uint32_t*>(to + head);
#pragma unroll 8
  for (int at = lane(); at < words; at += kWarp) {
    target[at] = __funnelshift_r(source[at], source[at + 1], 8 * head);
  }
  if (lane() < head) to[lane()] = from[lane()];
  if (const int at = head + 4 * words + lane(); at < bytes) to[at] = from[at];
}

__global__ void __launch_bounds__(kWarps* kWarp)
    place_pixels(const __grid_constant__ Jobs<Job> jobs, LumaWeights weights) {
  if (warp_in_grid() >= jobs.warps) return;
  const Job job = jobs.of(warp_in_grid());
  const uint32_t first = (warp_in_grid() - job.first_warp) * kPixelsPerWarp;
  const uint32_t end = min(first + kPixelsPerWarp, job.pixels);
  if (job.is_copy) {
    copy(job.to + 3 * first, job.from + 3 * first, static_cast<int>(3 * (end - first)));
    return;
  }
  for (uint32_t at = first + lane(); at < end; at += kWarp) {
    const uint8_t* pixel = job.from + at / job.width * job.down + at % job.width * job.right;
    if (job.is_gray) {
      job.to[at] = luma(weights, pixel[0], pixel[1], pixel[2]);
    } else {
      for (int channel = 0; channel < 3; ++channel) job.to[3 * at + channel] = pixel[channel];
    }
  }
}

}  // namespace

void place(Call call, std::span<const Decoded> images) {
  JobList<Job> jobs(call);
  for (const Decoded& image : images) {
    const Header& header = image.header;
    const UprightWalk walk = upright_walk(image.part, header.width, 3, header.orientation);
    const Output output = call.output(0, image.sample);
    const bool is_gray = output.shape(2) == 1;
    const auto pixels = static_cast<uint32_t>(walk.height * walk.width);
    jobs.add({image.pixels + walk.first, output.data<uint8_t>(), walk.down, walk.right,
              static_cast<uint32_t>(walk.width), pixels, is_gray,
              !is_gray && header.orientation == 1 && image.part == header.whole(), 0},
             divide_up(pixels, kPixelsPerWarp));
  }
  jobs.launch(place_pixels, kWarps, kPillowLuma);
}

}  // namespace od::codec
