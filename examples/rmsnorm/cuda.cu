#include "kernels.hpp"

namespace norms {
namespace {

using od::narrow, od::widen, od::gpu::kWarp, od::gpu::Pack;

// A thread keeps this many packs of its row in registers. It reads the rest of a longer row twice.
constexpr int kKept = 4;

// Over the threads that share a row: a warp, or the whole block.
__device__ float mean_of(float part, int width) {
  __shared__ float parts[kWarp];
  const auto over_warp = [](float sum) {
    for (int step = kWarp / 2; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
    return sum;
  };
  part = over_warp(part);
  if (blockDim.x > kWarp) {
    __syncthreads();
    if (od::gpu::lane() == 0) parts[od::gpu::warp_in_block()] = part;
    __syncthreads();
    part = over_warp(threadIdx.x % kWarp < blockDim.x / kWarp ? parts[od::gpu::lane()] : 0);
  }
  return part * (1 / static_cast<float>(width));
}

// The part of a row that one thread has.
template <class T, int kCount>
class Row {
 public:
  using Items = Pack<T, kCount>;

  __device__ Row(const T* data, int width) : data_(data), width_(width) {
#pragma unroll
    for (int k = 0; k < kKept; ++k) {
      if (place(k) < width) kept_[k] = Items::load(data + place(k));
    }
  }

  // Calls visit(place, items).
  template <class Visit>
  __device__ void each(const Visit& visit) const {
#pragma unroll
    for (int k = 0; k < kKept; ++k) {
      if (place(k) < width_) visit(place(k), kept_[k]);
    }
    for (int k = kKept; place(k) < width_; ++k) visit(place(k), Items::load(data_ + place(k)));
  }

 private:
  __device__ static int place(int k) {
    return static_cast<int>(k * blockDim.x + threadIdx.x) * kCount;
  }

  const T* data_;
  int width_;
  Items kept_[kKept];
};

__device__ int64_t own_row() { return int64_t{blockIdx.x} * blockDim.y + threadIdx.y; }

template <class T, int kCount>
__global__ void forward(const T* x, const T* weight, T* y, int64_t rows, int width, float eps) {
  using Items = Pack<T, kCount>;
  if (own_row() >= rows) return;
  const Row<T, kCount> row(x + own_row() * width, width);
  float sum = 0;
  row.each([&](int /*at*/, const Items& own) {
    for (const T item : own.items) sum = fmaf(widen(item), widen(item), sum);
  });
  const float scale = rsqrtf(mean_of(sum, width) + eps);
  row.each([&](int at, const Items& own) {
    Items made = Items::load(weight + at);
    for (int k = 0; k < kCount; ++k)
      made.items[k] = narrow<T>(widen(own.items[k]) * scale * widen(made.items[k]));
    made.store(y + own_row() * width + at);
  });
}

template <class T, int kCount>
__global__ void __launch_bounds__(512) backward(const T* dy, const T* x, const T* weight, T* dx,
                                                float* scales, int64_t rows, int width, float eps) {
  using Items = Pack<T, kCount>;
  if (own_row() >= rows) return;
  const int64_t start = own_row() * width;
  const Row<T, kCount> row(x + start, width);
  const auto pulls_at = [&](int at) {
    const Items given = Items::load(dy + start + at), weights = Items::load(weight + at);
    std::array<float, kCount> pulls;
    for (int k = 0; k < kCount; ++k) pulls[k] = widen(given.items[k]) * widen(weights.items[k]);
    return pulls;
  };
  float square = 0, product = 0;
  row.each([&](int at, const Items& own) {
    const auto pulls = pulls_at(at);
    for (int k = 0; k < kCount; ++k) {
      square += widen(own.items[k]) * widen(own.items[k]);
      product += pulls[k] * widen(own.items[k]);
    }
  });
  square = mean_of(square, width);
  product = mean_of(product, width);
  const float scale = rsqrtf(square + eps);
  if (threadIdx.x == 0) scales[own_row()] = scale;
  row.each([&](int at, Items own) {
    const auto pulls = pulls_at(at);
    for (int k = 0; k < kCount; ++k)
      own.items[k] =
          narrow<T>(gradient(widen(own.items[k]), pulls[k], square, product, eps, scale));
    own.store(dx + start + at);
  });
}

// A thread has one pack's columns of one band.
template <class T, int kCount>
__global__ void sum_bands(const T* dy, const T* x, const float* scales, float* bands, int64_t rows,
                          int width) {
  const int64_t first = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) * kCount;
  const int64_t band = first / width, column = first % width;
  if (band * kBand >= rows) return;
  std::array<float, kCount> sums{};
#pragma unroll 8
  for (int64_t row = band * kBand; row < std::min(rows, (band + 1) * kBand); ++row) {
    const auto given = Pack<T, kCount>::load(dy + row * width + column),
               own = Pack<T, kCount>::load(x + row * width + column);
    for (int k = 0; k < kCount; ++k)
      sums[k] += widen(given.items[k]) * widen(own.items[k]) * scales[row];
  }
  for (int k = 0; k < kCount; ++k) bands[first + k] = sums[k];
}

// A block has 32 columns, and each of its warps some of the bands.
template <class T>
__global__ void join_bands(const float* bands, T* dweight, int64_t count, int width) {
  __shared__ float parts[kWarp][kWarp];
  const int64_t column = int64_t{blockIdx.x} * kWarp + od::gpu::lane();
  float sum = 0;
  for (int64_t band = od::gpu::warp_in_block(); band < count && column < width; band += kWarp)
    sum += bands[band * width + column];
  parts[od::gpu::warp_in_block()][od::gpu::lane()] = sum;
  __syncthreads();
  if (od::gpu::warp_in_block() != 0 || column >= width) return;
  for (int warp = 1; warp < kWarp; ++warp) sum += parts[warp][od::gpu::lane()];
  dweight[column] = narrow<T>(sum);
}

// Calls visit(T{}, count): the elements that move at once, which are 16 bytes if all rows allow it.
template <class Visit>
void with_packs(od::View weight, std::initializer_list<od::View> others, const Visit& visit) {
  const auto is_aligned = [](od::View tensor) {
    return od::gpu::misalignment(tensor.data(), 16) == 0;
  };
  const bool is_wide =
      weight.bytes() % 16 == 0 && is_aligned(weight) && std::ranges::all_of(others, is_aligned);
  with_type(weight, [&]<class T>(T type) {
    if (is_wide) return visit(type, std::integral_constant<int, 16 / sizeof(T)>());
    visit(type, std::integral_constant<int, 1>());
  });
}

// Short rows take a warp each, and share a block.
template <class... Params, class... Args>
void launch_on_rows(od::Call call, void (*kernel)(Params...), int64_t rows, int64_t packs,
                    const Args&... args) {
  const auto warps =
      static_cast<unsigned>(std::min<int64_t>(od::divide_up(packs, kKept * kWarp), 16));
  const dim3 block(warps * kWarp, warps == 1 ? 4 : 1);
  kernel<<<od::divide_up(rows, block.y), block, 0, call.stream<cudaStream_t>()>>>(args...);
  od::gpu::check(cudaGetLastError());
}

}  // namespace

void forward_cuda(od::Call call, od::Input x, od::Input weight, od::Output y, float eps) {
  if (x.size() == 0) return;
  const auto width = static_cast<int>(weight.size());
  const int64_t rows = x.size() / width;
  with_packs(weight, {x, y}, [&]<class T, int kCount>(T, std::integral_constant<int, kCount>) {
    launch_on_rows(call, forward<T, kCount>, rows, width / kCount, x.data<T>(), weight.data<T>(),
                   y.data<T>(), rows, width, eps);
  });
}

void backward_cuda(od::Call call, od::Input dy, od::Input x, od::Input weight, od::Output dx,
                   od::Output dweight, float eps) {
  const auto width = static_cast<int>(weight.size());
  if (width == 0) return;
  const int64_t rows = x.size() / width, count = od::divide_up(rows, kBand);
  auto* scales = call.scratch<float>(rows + count * width, OD_SCRATCH_DEVICE);
  float* bands = scales + rows;
  with_packs(weight, {dy, x, dx}, [&]<class T, int kCount>(T, std::integral_constant<int, kCount>) {
    if (rows > 0) {
      launch_on_rows(call, backward<T, kCount>, rows, width / kCount, dy.data<T>(), x.data<T>(),
                     weight.data<T>(), dx.data<T>(), scales, rows, width, eps);
      od::gpu::launch(call, sum_bands<T, kCount>, od::divide_up(count * width / kCount, 128), 128,
                      dy.data<T>(), x.data<T>(), scales, bands, rows, width);
    }
    od::gpu::launch(call, join_bands<T>, od::divide_up(width, kWarp), kWarp * kWarp, bands,
                    dweight.data<T>(), count, width);
  });
}

}  // namespace norms
