// Times calls through the C API, in nanoseconds.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <opdock/opdock.hpp>
#include <string>
#include <vector>

namespace bench {

using Results = std::map<std::string, double>;

// For each call, the median over rounds of `count`. They take turns, so that a change in the
// machine's speed reaches them all. `between` is not timed.
template <class Between, class... Calls>
std::array<double, sizeof...(Calls)> time_calls(int count, const Between& between,
                                                const Calls&... calls) {
  const auto time = [&](const auto& call) {
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0; done < count; ++done) call();
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
    between();
    return taken.count() / count;
  };
  std::vector<std::array<double, sizeof...(Calls)>> rounds(101);
  for (auto& round : rounds) round = {time(calls)...};
  std::array<double, sizeof...(Calls)> medians{};
  for (size_t at = 0; at < medians.size(); ++at) {
    std::ranges::sort(rounds, {}, [at](const auto& round) { return round[at]; });
    medians[at] = rounds[rounds.size() / 2][at];
  }
  return medians;
}

// Two inputs and an output of 8 floats: opdock's own tensors, and the same memory as foreign ones.
class Operands {
 public:
  Operands(DLDevice device, const od_stream* stream) : options_(stream) {
    for (size_t at = 0; at < 3; ++at) {
      const od::Tensor host = od::Tensor::empty({od::dtype_of<float>(), {8}});
      std::fill_n(host.data<float>(), 8, at + 1 < 3 ? static_cast<float>(at + 1) : 0);
      owners_[at] = host.to(device, stream);
      foreign_[at] = *owners_[at].get();
      foreign_[at].deleter = nullptr;
      lent[at] = &foreign_[at];
      owned[at] = const_cast<od_tensor*>(owners_[at].get());
    }
  }

  void run(const od::Prepared& op, std::array<od_tensor*, 3>& tensors) const {
    const od_run_options* options = options_.stream != nullptr ? &options_ : nullptr;
    if (od_run(op.get(), tensors.data(), 2, &tensors[2], 1, options) != OD_OK)
      od::check(OD_ERROR_FAILED);
  }

  void check_sum() const {
    const od::Tensor sum = od::Tensor::copy_of(lent[2], od::kCpu, options_.stream);
    if (sum.data<float>()[7] != 3) od::fail(OD_ERROR_FAILED, "core.add gave a wrong sum");
  }

  std::array<od_tensor*, 3> lent{}, owned{};

 private:
  od::RunOptions options_;
  std::array<od::Tensor, 3> owners_;
  std::array<od_tensor, 3> foreign_{};
};

void time_cuda_calls(Results& results, DLDevice device);

}  // namespace bench
