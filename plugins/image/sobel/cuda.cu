// A warp walks down a strip, so that each row is loaded once and rolls through registers.
#include "common/cuda/bytes.cuh"
#include "image/sobel/packed.cuh"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 4;

// ---- Any dtype and number of channels: one element a lane ----

constexpr int kPlainRows = 8;

template <class T, Gradient kGradient>
__global__ void __launch_bounds__(kWarps* kWarp)
    sobel_plain(const __grid_constant__ Jobs<Strips> jobs, Border border) {
  if (warp_in_grid() >= jobs.warps) return;
  const Strips job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), kPlainRows, kWarp);
  const int64_t at = strip.left + lane();
  if (at >= job.x.row_elements()) return;
  const Sides sides = sides_of(job.x, at, border);
  const int rows = static_cast<int>(min(job.x.height - strip.top, int64_t{kPlainRows}));
  const T* above = row_or_border<T>(job.x, strip.image, strip.top - 1, border);
  const T* below = row_or_border<T>(job.x, strip.image, strip.top + rows, border);
  const std::byte* first = job.x.row(strip.image, strip.top);
  SobelRow<SobelSum<T>> parts[kPlainRows + 2];
#pragma unroll
  for (int k = 0; k < kPlainRows + 2; ++k) {
    const T* row = k <= rows ? reinterpret_cast<const T*>(first + (k - 1) * job.x.row_step) : below;
    parts[k] = sobel_row(k == 0 ? above : row, sides.left, at, sides.right);
  }
#pragma unroll
  for (int k = 0; k < kPlainRows; ++k) {
    if (k >= rows) break;
    job.y.row<SobelResult<T, kGradient>>(strip.image, strip.top + k)[at] =
        sobel_of<T, kGradient>(parts[k], parts[k + 1], parts[k + 2]);
  }
}

// ---- uint8 with 1 to 4 channels: 16 elements a lane ----

constexpr int kPackedColumns = 16 * kWarp;
constexpr int kBlocksPerProcessor = 5;  // which leaves each thread 96 registers
constexpr int kOverrun = 16;  // bytes by which a lane's aligned loads can pass a row's end

// It starts four bytes before the lane's elements.
using RowWindow = Window<6, 2>;

// Fetches a strip's rows in turn, from the one above it to the one below, and then that one again.
// Loads may pass a row's ends, and with kAtBounds are kept within the tensor.
template <bool kAtBounds>
class RowFetcher {
 public:
  __device__ __forceinline__ RowFetcher(const Strips& job, const Strip& strip, int rows,
                                        Border border)
      : bounds_(job.bounds), step_(job.x.row_step), left_(rows) {
    const int64_t offset = strip.left + 16 * lane() - 4;
    const int64_t ahead = job.x.row_elements() - offset;
#pragma unroll
    for (int k = 0; k < 4; ++k) wanted_[k] = 8 * k + 8 <= ahead + kOverrun;
    const auto outer = [&](int64_t y) {
      const auto* row = row_or_border<std::byte>(job.x, strip.image, y, border);
      return row != nullptr ? row + offset : reinterpret_cast<const std::byte*>(kZeros) + 12;
    };
    above_ = outer(strip.top - 1);
    below_ = outer(strip.top + rows);
    from_ = job.x.row(strip.image, strip.top) + offset;
  }

  __device__ __forceinline__ void first(RowWindow& window) const { fetch(window, above_); }

  __device__ __forceinline__ void next(RowWindow& window) {
    fetch(window, left_-- > 0 ? from_ : below_);
    from_ += step_;
  }

 private:
  __device__ __forceinline__ void fetch(RowWindow& window, const std::byte* at) const {
    if constexpr (kAtBounds) {
      if (wanted_[0]) window.fetch(at, bounds_);
    } else {
      window.fetch_some(at, wanted_);
    }
  }

  Bounds bounds_;
  const std::byte* above_;
  const std::byte* below_;
  const std::byte* from_;
  int64_t step_;
  int left_;
  bool wanted_[4] = {};
};

// A warp's share of the work.
struct Task {
  __device__ __forceinline__ Task(const Jobs<Strips>& jobs, int strip_rows)
      : job(jobs.of(warp_in_grid())),
        strip(job.of(warp_in_grid(), strip_rows, kPackedColumns)),
        rows(static_cast<int>(min(job.x.height - strip.top, int64_t{strip_rows}))),
        to_the_end(job.x.row_elements() - strip.left) {}

  // Whether every row that the strip reads lies well inside the tensor.
  __device__ __forceinline__ bool has_slack() const {
    const std::byte* top = job.x.row(strip.image, max(strip.top - 1, int64_t{0}));
    const std::byte* bottom = job.x.row(strip.image, min(strip.top + rows, job.x.height - 1));
    return (top < bottom ? top : bottom) + strip.left - job.bounds.low >= kOverrun &&
           job.bounds.high - (top < bottom ? bottom : top) >= job.x.row_elements() + kOverrun;
  }

  Strips job;
  Strip strip;
  int rows;
  int64_t to_the_end;  // elements from the strip's left to the end of the row
};

template <Gradient kGradient>
using RowWriter = WarpWriter<4 * sizeof(SobelResult<uint8_t, kGradient>)>;

template <int kChannels, Gradient kGradient, bool kAtBounds>
__device__ __forceinline__ void walk_strip(const Task& task, Border border,
                                           RowWriter<kGradient>& writer) {
  constexpr int kItem = sizeof(SobelResult<uint8_t, kGradient>);
  const int bytes = kItem * static_cast<int>(min(task.to_the_end, int64_t{kPackedColumns}));
  int rows = task.rows;
  RowFetcher<kAtBounds> fetcher(task.job, task.strip, rows, border);
  RowWindow windows[3];
  fetcher.first(windows[0]);
  fetcher.next(windows[1]);
  fetcher.next(windows[2]);
  PackedRow held[3];
  const auto take = [&](int turn) {
    uint32_t words[6];
    windows[turn].read(words);
    held[turn] = packed_row<kChannels>(words);
    fetcher.next(windows[turn]);
  };
  std::byte* to = task.job.y.row(task.strip.image, task.strip.top) + task.strip.left * kItem;
  const auto step = [&](int turn) {
    take(turn);
    uint32_t words[4 * kItem];
    combine<kGradient>(held[(turn + 1) % 3], held[(turn + 2) % 3], held[turn], words);
    writer.write(to, words, bytes);
    to += task.job.y.row_step;
    return --rows > 0;
  };
  // The three rows take turns, so that none is ever moved. The loop is unrolled by hand, because
  // under `#pragma unroll 3` nvcc 13.0 runs a last partial round in full.
  take(0);
  take(1);
  while (step(2) && step(0) && step(1)) {
  }
}

// For the strips at a tensor's two ends. Apart, it does not cost the others registers.
template <int kChannels, Gradient kGradient>
__device__ __noinline__ void walk_strip_carefully(const Jobs<Strips>& jobs, Border border,
                                                  int strip_rows, RowWriter<kGradient>& writer) {
  walk_strip<kChannels, kGradient, true>(Task(jobs, strip_rows), border, writer);
}

// The pixel at each end of a row saw the wrong neighbours. They are few: this does them again.
template <int kChannels, Gradient kGradient>
__device__ __noinline__ void mend_edges(const Jobs<Strips>& jobs, Border border, int strip_rows) {
  const Task task(jobs, strip_rows);
  const Strip& strip = task.strip;
  // Counted along the first pixel and then the last one, the strip has these of their elements.
  const int begin =
      strip.left == 0 ? 0
                      : 2 * kChannels - static_cast<int>(min(task.to_the_end, int64_t{kChannels}));
  const int end = 2 * kChannels - static_cast<int>(std::clamp<int64_t>(
                                      task.to_the_end - kPackedColumns, 0, kChannels));
  for (int n = lane(); n < task.rows * (end - begin); n += kWarp) {
    const int edge = begin + n % (end - begin);
    const int64_t at = edge < kChannels ? edge : task.job.x.row_elements() - 2 * kChannels + edge;
    const int64_t y = strip.top + n / (end - begin);
    task.job.y.row<SobelResult<uint8_t, kGradient>>(strip.image, y)[at] =
        sobel_at<uint8_t, kGradient>(task.job.x, strip.image, y, at, border);
  }
}

template <int kChannels, Gradient kGradient>
__global__ void __launch_bounds__(kWarps* kWarp, kBlocksPerProcessor)
    sobel_packed(const __grid_constant__ Jobs<Strips> jobs, Border border, int strip_rows) {
  __shared__ RowWriter<kGradient> writers[kWarps];
  if (warp_in_grid() >= jobs.warps) return;
  const Task task(jobs, strip_rows);
  const bool has_edge = task.strip.left == 0 || task.to_the_end < kPackedColumns + kChannels;
  if (task.has_slack()) {
    walk_strip<kChannels, kGradient, false>(task, border, writers[warp_in_block()]);
  } else {
    walk_strip_carefully<kChannels, kGradient>(jobs, border, strip_rows, writers[warp_in_block()]);
  }
  __syncwarp();
  if (has_edge) mend_edges<kChannels, kGradient>(jobs, border, strip_rows);
}

// The channels that the packed kernel takes a sample with, or 0 for the plain kernel.
int packed_channels(View tensor) {
  const Images x(tensor);
  const bool fits = tensor.item_size() == 1 && x.channels <= 4 && x.row_elements() >= 2 * kWarp;
  return fits ? static_cast<int>(x.channels) : 0;
}

JobList<Strips> strips_of(Call call, int channels, int rows, int columns) {
  JobList<Strips> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Input source = call.input(0, sample);
    if (packed_channels(source) != channels) continue;
    const Images x(source);
    add_strips(jobs, x, Images(call.output(0, sample)), source, x.row_elements(), rows, columns);
  }
  return jobs;
}

}  // namespace

// One launch, unless the samples differ in their channels or some are very narrow.
void sobel_cuda(Call call, Gradient gradient, Border border) {
  if (sobel_aligned_cuda(call, gradient, border)) return;
  uint32_t variants = 0;
  int64_t elements = 0;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    variants |= 1U << packed_channels(call.input(0, sample));
    elements += call.input(0, sample).size();
  }
  const int rows = 3 * rows_to_fill(elements / (3 * kPackedColumns), 1, 7);
  with_sobel_types(call.input(0), gradient, [&]<class T, class Constant>(T, Constant) {
    constexpr Gradient kGradient = Constant::value;
    if ((variants & 1) != 0) {
      strips_of(call, 0, kPlainRows, kWarp).launch(sobel_plain<T, kGradient>, kWarps, border);
    }
    for (int channels = 1; channels <= 4; ++channels) {
      if (((variants >> channels) & 1) == 0) continue;
      with_constant<1, 2, 3, 4>(channels, [&](auto constant) {
        constexpr int kChannels = decltype(constant)::value;
        strips_of(call, channels, rows, kPackedColumns)
            .launch(sobel_packed<kChannels, kGradient>, kWarps, border, rows);
      });
    }
  });
}

}  // namespace od::image
