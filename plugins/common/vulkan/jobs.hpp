// A ragged batch in one dispatch: each sample is a job, and each workgroup finds its own in a
// table.
#pragma once

#include "common/vulkan/launch.hpp"

namespace od::vulkan {

// A Job is a plain struct that starts with a `uint32_t first_warp`.
template <class Job>
class JobList {
 public:
  // The shader's specializations from 1 on. Jobs that differ in them take a dispatch each.
  using Variant = std::array<uint32_t, OD_VULKAN_SPECIALIZATIONS - 1>;

  explicit JobList(Call call) : JobList(call, call.batch_size()) {}
  JobList(Call call, int64_t capacity) : call_(call), capacity_(capacity) {}

  // Specialization 0 says whether every job of the dispatch is aligned.
  template <size_t N = 0>
  void add(const Job& job, int64_t warps, bool is_aligned,
           const std::array<uint32_t, N>& variant = {}) {
    if (warps == 0) return;
    if (entries_ == nullptr) entries_ = call_.scratch<Entry>(capacity_);
    Entry& entry = entries_[count_++] = {job, divide_up(warps, kWarps), {}, is_aligned};
    std::ranges::copy(variant, entry.variant.begin());
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }

  template <class Constants = uint32_t>
  void dispatch(Code code, const Constants& constants = {}) {
    if (count_ == 0) return;
    Job* const table = call_.scratch<Job>(count_);
    for (int64_t first = 0; first < count_; ++first) {
      if (entries_[first].groups == 0) continue;
      const Variant variant = entries_[first].variant;
      std::array<uint32_t, OD_VULKAN_SPECIALIZATIONS> specializations{1};
      std::ranges::copy(variant, specializations.begin() + 1);
      uint32_t jobs = 0;
      int64_t groups = 0;
      for (Entry& entry : std::span(entries_ + first, entries_ + count_)) {
        if (entry.variant != variant) continue;
        if (!entry.is_aligned) specializations[0] = 0;
        table[jobs] = entry.job;
        table[jobs++].first_warp = static_cast<uint32_t>(groups * kWarps);
        groups += std::exchange(entry.groups, 0);
        if (groups > INT32_MAX / kWarps) {
          fail(OD_ERROR_UNSUPPORTED, "the batch has too many rows for one launch; split it");
        }
      }
      const struct {
        std::array<uint32_t, 4> job_count;
        Constants own;
      } all{{jobs}, constants};
      vulkan::dispatch(call_,
                       {code, groups, specializations, std::as_bytes(std::span(table, jobs))}, all);
    }
  }

 private:
  struct Entry {
    Job job;
    int64_t groups;  // 0 once it is dispatched
    Variant variant;
    bool is_aligned;
  };

  Call call_;
  int64_t capacity_;
  Entry* entries_ = nullptr;
  int64_t count_ = 0;
};

}  // namespace od::vulkan
