// uint8 in aligned rows. Each lane walks down a strip of its own, 16 bytes wide, so narrow images
// leave no lane idle.
#include "common/cuda/bytes.cuh"
#include "image/sobel/packed.cuh"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 4;
constexpr int kBlocksPerProcessor = 5;  // which leaves each thread 96 registers
constexpr int kColumns = 16;

// A lane's bytes of one row, and a word on each side where the row has one.
struct Run {
  uint32_t before = 0, after = 0;
  uint4 own;
};

template <int kChannels, Gradient kGradient>
__global__ void __launch_bounds__(kWarps* kWarp, kBlocksPerProcessor)
    sobel_aligned(const __grid_constant__ Jobs<Strips> jobs, Border border, int strip_rows) {
  constexpr int kItem = sizeof(SobelResult<uint8_t, kGradient>);
  if (warp_in_grid() >= jobs.warps) return;
  const Strips job = jobs.of(warp_in_grid());
  const Strip strip =
      job.at((warp_in_grid() - job.first_warp) * kWarp + lane(), strip_rows, kColumns);
  if (strip.image >= job.x.count) return;
  const auto rows = static_cast<int>(min(job.x.height - strip.top, int64_t{strip_rows}));
  const bool is_first = strip.left == 0, is_last = strip.left + kColumns == job.x.row_elements();
  const auto outer = [&](int64_t y) {
    const auto* row = row_or_border<std::byte>(job.x, strip.image, y, border);
    return row != nullptr ? row + strip.left : reinterpret_cast<const std::byte*>(&kZeros[1]);
  };
  const auto fetch = [&](Run& run, const std::byte* from) {
    run.own = __ldg(reinterpret_cast<const uint4*>(from));
    if (!is_first) run.before = __ldg(reinterpret_cast<const uint32_t*>(from - 4));
    if (!is_last) run.after = __ldg(reinterpret_cast<const uint32_t*>(from + kColumns));
  };
  const std::byte* from = job.x.row(strip.image, strip.top) + strip.left;
  const std::byte* const below = outer(strip.top + rows);
  int unfetched = rows;
  const auto fetch_next = [&](Run& run) {
    fetch(run, unfetched-- > 0 ? from : below);
    prefetch(from + 2 * job.x.row_step);
    from += job.x.row_step;
  };
  Run runs[3];
  fetch(runs[0], outer(strip.top - 1));
  fetch_next(runs[1]);
  fetch_next(runs[2]);

  // Beyond an end lies the pixel at that end, or the next one.
  const uint32_t inward = border == Border::kReflect101 ? kChannels : 0;
  const uint32_t from_start = (0x3210 + 0x1111 * inward) << 4 * (4 - kChannels);
  const uint32_t from_end = (0x7654 - 0x1111 * inward) >> 4 * (4 - kChannels);
  const bool extends_start = is_first && border != Border::kZero;
  const bool extends_end = is_last && border != Border::kZero;
  PackedRow held[3];
  const auto take = [&](int turn) {
    Run& run = runs[turn];
    if (extends_start) run.before = __byte_perm(run.own.x, run.own.y, from_start);
    if (extends_end) run.after = __byte_perm(run.own.z, run.own.w, from_end);
    held[turn] =
        packed_row<kChannels>({run.before, run.own.x, run.own.y, run.own.z, run.own.w, run.after});
    fetch_next(run);
  };
  std::byte* to = job.y.row(strip.image, strip.top) + strip.left * kItem;
  const auto step = [&](int turn) {
    take(turn);
    uint32_t words[4 * kItem];
    combine<kGradient>(held[(turn + 1) % 3], held[(turn + 2) % 3], held[turn], words);
    __builtin_assume(__isGlobal(to));
#pragma unroll
    for (int k = 0; k < 4 * kItem; k += 4)
      reinterpret_cast<uint4*>(to)[k / 4] = {words[k], words[k + 1], words[k + 2], words[k + 3]};
    to += job.y.row_step;
    return unfetched > -4;
  };
  // The three rows take turns, as in cuda.cu.
  take(0);
  take(1);
  while (step(2) && step(0) && step(1)) {
  }
}

bool has_aligned_rows(View tensor) {
  const Images x(tensor);
  return (misalignment(tensor.data(), 16) | x.row_step | x.image_step | x.row_elements()) % 16 == 0;
}

}  // namespace

bool sobel_aligned_cuda(Call call, Gradient gradient, Border border) {
  const int64_t channels = Images(call.input(0)).channels;
  if (call.input(0).item_size() != 1 || channels < 1 || channels > kMostChannels) return false;
  int64_t runs = 0;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Input x = call.input(0, sample);
    runs += x.size() / kColumns;
    if (Images(x).channels != channels || runs > INT32_MAX - kWarp || !has_aligned_rows(x) ||
        !has_aligned_rows(call.output(0, sample)))
      return false;
  }
  const int rows = 3 * rows_to_fill(runs / (3 * kWarp), 1, 5);
  JobList<Strips> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    Strips job{{}, Images(call.input(0, sample)), Images(call.output(0, sample)), {}};
    const int64_t lanes =
        job.cover(job.x.count, job.x.height, job.x.row_elements(), rows, kColumns);
    jobs.add(job, divide_up(lanes, kWarp));
  }
  with_constant<0, 1, 2>(static_cast<int>(gradient), [&]<class Index>(Index) {
    with_constant<1, 2, 3, 4>(channels, [&]<class Channels>(Channels) {
      jobs.launch(sobel_aligned<Channels::value, static_cast<Gradient>(Index::value)>, kWarps,
                  border, rows);
    });
  });
  return true;
}

}  // namespace od::image
