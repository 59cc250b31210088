#include <numeric>

#include "kernels.hpp"

namespace norms {
namespace {

using od::narrow, od::widen;

// In 16 sums, which the compiler keeps in vectors.
template <class Term>
float mean_of(int64_t count, const Term& term) {
  std::array<float, 16> sums{};
  int64_t at = 0;
  for (; at + 16 <= count; at += 16) {
    for (int lane = 0; lane < 16; ++lane) sums[lane] += term(at + lane);
  }
  for (; at < count; ++at) sums[at % 16] += term(at);
  return std::accumulate(sums.begin(), sums.end(), 0.0F) * (1 / static_cast<float>(count));
}

template <class Visit>
void each_row(od::Call call, od::View x, const Visit& visit) {
  const int64_t width = x.shape(-1);
  call.parallel_for(x.size() / std::max<int64_t>(width, 1), od::grain_for(width * x.item_size()),
                    [&](int64_t row, int64_t end) {
                      for (; row < end; ++row) visit(row, width);
                    });
}

}  // namespace

void forward_cpu(od::Call call, od::Input x, od::Input weight, od::Output y, float eps) {
  with_type(x, [&]<class T>(T) {
    each_row(call, x, [&](int64_t row, int64_t width) {
      const T *from = x.data<T>() + row * width, *weights = weight.data<T>();
      T* to = y.data<T>() + row * width;
      const float square =
          mean_of(width, [&](int64_t at) { return widen(from[at]) * widen(from[at]); });
      const float scale = 1 / std::sqrt(square + eps);
      for (int64_t at = 0; at < width; ++at)
        to[at] = narrow<T>(widen(from[at]) * scale * widen(weights[at]));
    });
  });
}

void backward_cpu(od::Call call, od::Input dy, od::Input x, od::Input weight, od::Output dx,
                  od::Output dweight, float eps) {
  const int64_t columns = weight.size(), rows = x.size() / std::max<int64_t>(columns, 1);
  auto* scales = call.scratch<float>(rows);
  with_type(x, [&]<class T>(T) {
    const T *xs = x.data<T>(), *dys = dy.data<T>(), *weights = weight.data<T>();
    each_row(call, x, [&](int64_t row, int64_t width) {
      const auto own = [&](int64_t at) { return widen(xs[row * width + at]); };
      const auto pull = [&](int64_t at) {
        return widen(dys[row * width + at]) * widen(weights[at]);
      };
      const float square = mean_of(width, [&](int64_t at) { return own(at) * own(at); });
      const float product = mean_of(width, [&](int64_t at) { return pull(at) * own(at); });
      const float scale = scales[row] = 1 / std::sqrt(square + eps);
      T* to = dx.data<T>() + row * width;
      for (int64_t at = 0; at < width; ++at)
        to[at] = narrow<T>(gradient(own(at), pull(at), square, product, eps, scale));
    });
    // Threads share the columns, so that a sum does not depend on how many there are.
    call.parallel_for(columns, 256, [&](int64_t first, int64_t end) {
      std::vector<double> sums(end - first);
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t at = first; at < end; ++at)
          sums[at - first] +=
              widen(dys[row * columns + at]) * widen(xs[row * columns + at]) * scales[row];
      }
      for (int64_t at = first; at < end; ++at)
        dweight.data<T>()[at] = narrow<T>(static_cast<float>(sums[at - first]));
    });
  });
}

}  // namespace norms
