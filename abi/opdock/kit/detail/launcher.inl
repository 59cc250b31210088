#include "opdock/kit/detail/launcher.hpp"

#include <opdock/cpp/indexer.hpp>
#include <tuple>

#if OPDOCK_CUDA
#include <cuda_runtime_api.h>
#endif

namespace od::kit {
namespace {

[[noreturn]] void refuse_size() {
  fail(OD_ERROR_UNSUPPORTED, "the batch has too many rows for one launch; split it");
}

Divisor divisor_of(int64_t value) {
  return std::bit_cast<Divisor>(od::Divisor(static_cast<uint32_t>(value)));
}

#if OPDOCK_CUDA
void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  (void)cudaGetLastError();
  fail(OD_ERROR_DEVICE, "CUDA failed to queue the kernel: ", cudaGetErrorString(status));
}
#endif

}  // namespace

Job job_for(const Sample& sample, const Cut& cut) {
  const auto& [x, y] = std::tie(sample.x, sample.y);
  if (cut.groups() * cut.teams * cut.rounds > INT32_MAX || y.height > INT32_MAX) refuse_size();
  Job job{};
  job.x = address_of(x.data);
  job.y = address_of(y.data);
  job.low = address_of(sample.bounds.low);
  job.high = address_of(sample.bounds.high);
  job.x_image = x.image_step;
  job.x_row = x.row_step;
  job.y_image = y.image_step;
  job.y_row = y.row_step;
  job.row_bytes = x.row_elements() * sample.item;
  job.width = static_cast<int>(y.width);
  job.height = static_cast<int>(y.height);
  job.x_width = static_cast<int>(x.width);
  job.x_height = static_cast<int>(x.height);
  job.channels = static_cast<int>(x.channels);
  job.params = sample.params;
  job.params_step = sample.params_step;
  job.groups = divisor_of(cut.groups());
  job.across = divisor_of(cut.across);
  job.rounds = static_cast<int>(cut.rounds);
  const int64_t steps =
      y.image_step | (y.height > 1 ? y.row_step : 0) | y.row_elements() * sample.item;
  job.is_aligned = (job.y | steps) % 16 == 0 ? 1 : 0;
  return job;
}

void Launcher::add(int step, Variant variant, const Job& job, int64_t images,
                   InScratch in_scratch) {
  if (entries_ == nullptr || count_ == capacity_) {
    if (entries_ != nullptr) capacity_ *= 4;
    auto* larger = call_.scratch<Entry>(capacity_);
    std::copy_n(std::exchange(entries_, larger), count_, larger);
    free_jobs_ = call_.scratch<Job>(capacity_ - count_);
  }
  *free_jobs_ = job;
  entries_[count_++] = {step, variant, images * job.groups.divisor, free_jobs_++, in_scratch};
}

Address Launcher::reserve(int64_t bytes) {
  return std::exchange(scratch_bytes_, scratch_bytes_ + divide_up(bytes, 256) * 256);
}

void Launcher::launch() {
  if (count_ == 0) return;
  const std::span entries(entries_, static_cast<size_t>(count_));
  const auto kernel_of = [](const Entry& entry) {
    return std::tuple(entry.step, entry.variant.stage, entry.variant.channels, entry.variant.item);
  };
  const auto order = [&](const Entry& entry) { return std::pair(kernel_of(entry), entry.job); };
  if (!std::ranges::is_sorted(entries, {}, order)) std::ranges::sort(entries, {}, order);

  const Address scratch =
      scratch_bytes_ > 0 ? address_of(call_.scratch<std::byte>(scratch_bytes_, OD_SCRATCH_DEVICE))
                         : 0;
  const uint32_t jobs_at = table_.add(count_ * int64_t{sizeof(Job)});
  const auto starts_launch = [&](int64_t at) {
    return at == 0 || at == count_ || kernel_of(entries[at]) != kernel_of(entries[at - 1]);
  };
  for (int64_t at = 0, groups = 0; at < count_; groups += entries[at++].groups) {
    if (starts_launch(at)) groups = 0;
    if (groups + entries[at].groups > INT32_MAX) refuse_size();
    Job& job = *entries[at].job;
    job.first_group = static_cast<uint32_t>(groups);
    job.scratch += scratch;
    if (entries[at].in_scratch == InScratch::kOutput) job.y = job.scratch;
    if (entries[at].in_scratch == InScratch::kInput) {
      job.x = job.low = job.scratch;
      job.high = scratch + scratch_bytes_;
    }
    std::memcpy(table_.at(jobs_at + at * sizeof(Job)), &job, sizeof job);
  }
  send_table();
  for (int64_t first = 0, end = 1; end <= count_; ++end) {
    if (!starts_launch(end)) continue;
    const Entry& last = entries[end - 1];
    queue(last.variant, jobs_at + first * sizeof(Job), end - first,
          last.job->first_group + last.groups);
    first = end;
  }
}

// Vulkan takes the table with each dispatch.
void Launcher::send_table() {
#if OPDOCK_CUDA
  if (call_.device().device_type != kDLCUDA) return;
  const std::span bytes = table_.bytes();
  launch_.table = 0;
  if (bytes.size() <= sizeof launch_.short_table) {
    std::memcpy(launch_.short_table, bytes.data(), bytes.size());
    return;
  }
  auto* pinned = call_.scratch<std::byte>(std::ssize(bytes), OD_SCRATCH_PINNED);
  auto* on_device = call_.scratch<std::byte>(std::ssize(bytes), OD_SCRATCH_DEVICE);
  std::ranges::copy(bytes, pinned);
  check(cudaMemcpyAsync(on_device, pinned, bytes.size(), cudaMemcpyHostToDevice,
                        call_.stream<cudaStream_t>()));
  launch_.table = address_of(on_device);
#endif
}

void Launcher::queue(Variant variant, uint32_t jobs_at, uint32_t jobs, uint32_t groups) {
#if OPDOCK_CUDA
  if (call_.device().device_type == kDLCUDA) {
    launch_.jobs = jobs_at;
    launch_.job_count = jobs;
    void* argument = &launch_;
    check(cudaLaunchKernel(program_.find_cuda_kernel(variant), groups, kGroupThreads, &argument, 0,
                           call_.stream<cudaStream_t>()));
    return;
  }
#endif
  const auto specializations = std::bit_cast<std::array<uint32_t, 3>>(variant);
  vulkan::dispatch(call_, {program_.shader, groups, specializations, table_.bytes()},
                   std::array{jobs_at, jobs, groups, 0U});
}

}  // namespace od::kit
