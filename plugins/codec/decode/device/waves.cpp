#include "codec/decode/device/waves.hpp"

#include <opdock/draft/side_streams.h>

#include <cstring>
#include <deque>
#include <memory>
#include <numeric>
#include <vector>

#include "opdock/kit/shared.hpp"
#if OPDOCK_VULKAN
#include "shaders/jpeg_decoder.h"
#endif
#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace od::codec::device {
namespace {

// Of the device's memory, unless one file needs more. The skim takes about as long for a few files
// as for many, so smaller waves are slower.
constexpr int64_t kWaveBytes = 128 << 20, kBytesInFlight = 2 * kWaveBytes;

// It is cheaper to upload that much between two files than to start another copy.
constexpr int64_t kWidestGap = 256 << 10;

const od_side_streams_extension& streams(Call call) {
  return *static_cast<const od_side_streams_extension*>(
      call.get()->host->extension(OD_SIDE_STREAMS_EXTENSION, 1));
}

void check(od_status status) {
  if (status != OD_OK) throw Reported{status};
}

int64_t in_quads(int64_t bytes) { return divide_up(bytes, 16) * 16; }

void launch([[maybe_unused]] Call call, [[maybe_unused]] int stage, [[maybe_unused]] uint groups,
            [[maybe_unused]] Arguments arguments) {
#if OPDOCK_CUDA
  if (call.device().device_type == kDLCUDA)
    return launch_cuda(call.stream(), stage, groups, arguments);
#endif
#if OPDOCK_VULKAN
  vulkan::dispatch(call, {kJpegDecoder, groups, std::array{static_cast<uint32_t>(stage)}},
                   arguments);
#endif
}

// A device reads memory four times as fast when it need not take it from the cores' caches.
void copy_past_caches(std::byte* to, const uint8_t* from, int64_t bytes) {
  int64_t at = 0;
#ifdef __SSE2__
  at = std::min<int64_t>(-reinterpret_cast<uintptr_t>(to) % 16, bytes);
  std::memcpy(to, from, at);
  for (; at + 16 <= bytes; at += 16) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
  _mm_sfence();
#endif
  std::memcpy(to + at, from + at, bytes - at);
}

// Where each job's scan goes in a wave's memory. Files in pinned memory are uploaded from there,
// with neighbours together. The others are first copied behind the table.
class Uploads {
 public:
  // The jobs are in the order of their addresses, with the pinned ones last.
  explicit Uploads(std::span<const Job> jobs)
      : jobs_(jobs), staged_(Table::bytes_for(std::ssize(jobs))), bytes_(staged_) {
    for (size_t at = 0; at < jobs.size(); ++at) {
      const Bytes scan = jobs[at].task.file.scan;
      if (jobs[at].pinned_block == nullptr) {
        offsets_.push_back(staged_);
        bytes_ = staged_ += in_quads(std::ssize(scan));
        ++copied_;
        continue;
      }
      if (runs_.empty() || jobs[at].pinned_block != jobs[at - 1].pinned_block ||
          scan.data() - runs_.back().end > kWidestGap) {
        runs_.push_back({scan.data(), scan.data(), bytes_});
      }
      Run& run = runs_.back();
      run.end = std::max(run.end, scan.data() + scan.size());
      offsets_.push_back(run.offset + (scan.data() - run.begin));
      bytes_ = run.offset + in_quads(run.end - run.begin);
    }
  }

  [[nodiscard]] int64_t staged_bytes() const { return staged_; }
  [[nodiscard]] int64_t bytes() const { return bytes_; }
  [[nodiscard]] int64_t offset_of(size_t job) const { return offsets_[job]; }

  void queue_pinned(Call side, std::byte* to) const {
    for (const Run& run : runs_)
      check(streams(side).upload(side.get(), to + run.offset, run.begin, run.end - run.begin));
  }

  // Threads share the bytes and not the files, of which one may be most of them.
  void queue_staged(Call side, std::byte* to, std::byte* staged) const {
    const std::span starts = std::span(offsets_).first(copied_);
    const int64_t first = copied_ > 0 ? starts[0] : staged_;
    side.parallel_for(staged_ - first, grain_for(1), [&](int64_t begin, int64_t end) {
      begin += first;
      end += first;
      for (auto at = std::ranges::upper_bound(starts, begin) - 1; at != starts.end() && *at < end;
           ++at) {
        const Bytes scan = jobs_[at - starts.begin()].task.file.scan;
        const int64_t from = std::max(begin, *at), stop = std::min(end, *at + std::ssize(scan));
        if (from < stop) copy_past_caches(staged + from, &scan[from - *at], stop - from);
      }
    });
    check(streams(side).upload(side.get(), to, staged, staged_));
  }

 private:
  struct Run {
    const uint8_t *begin, *end;
    int64_t offset;
  };

  std::span<const Job> jobs_;
  std::vector<int64_t> offsets_;
  std::vector<Run> runs_;
  size_t copied_ = 0;
  int64_t staged_, bytes_;
};

// All stages but the last run on a stream of their own, so that waiting for the verdicts is not
// waiting for the caller's earlier work. Only the last touches the outputs.
class Wave {
 public:
  Wave(Call call, std::span<Job> jobs, int64_t working)
      : call_(call),
        jobs_(jobs),
        side_(begin_side(call), streams(call).end),
        uploads_(jobs),
        bytes_(uploads_.bytes() + working),
        memory_(side().scratch<std::byte>(bytes_, OD_SCRATCH_DEVICE)),
        staged_(side().scratch<std::byte>(uploads_.staged_bytes(), OD_SCRATCH_PINNED)),
        table_(staged_, std::ssize(jobs)) {
    uploads_.queue_pinned(side(), memory_);
    const auto base = reinterpret_cast<Address>(memory_);
    Address next = base + uploads_.bytes();
    const Allocate allocate = [&next](int64_t bytes) { return std::exchange(next, next + bytes); };
    for (size_t at = 0; at < jobs.size(); ++at)
      table_.add(jobs[at].task, base + uploads_.offset_of(at), allocate);
    uploads_.queue_staged(side(), memory_, staged_);
    for (int stage = 0; stage < kColour; ++stage) run(side(), stage);
    check(streams(call).download(side_->call, staged_, memory_, table_.verdict_bytes()));
  }

  [[nodiscard]] int64_t bytes() const { return bytes_; }

  void finish() {
    check(streams(call_).wait(side_.get()));
    run(call_, kColour);
    for (size_t at = 0; at < jobs_.size(); ++at) jobs_[at].refusal = table_.refusal(at);
  }

 private:
  static od_side* begin_side(Call call) {
    od_side* side = nullptr;
    check(streams(call).begin(call.get(), &side));
    return side;
  }

  [[nodiscard]] Call side() const { return Call(side_->call); }

  void run(Call on, int stage) const {
    launch(on, stage, table_.groups(stage),
           {reinterpret_cast<Address>(memory_), static_cast<uint>(jobs_.size())});
  }

  Call call_;
  std::span<Job> jobs_;
  std::unique_ptr<od_side, void (*)(od_side*)> side_;
  Uploads uploads_;
  int64_t bytes_;
  std::byte *memory_, *staged_;
  Table table_;
};

}  // namespace

void decode(Call call, std::span<Job> jobs) {
  if (jobs.empty()) return;
  std::ranges::sort(jobs, {}, [](const Job& job) {
    return std::pair(job.pinned_block, static_cast<const void*>(job.task.file.scan.data()));
  });
  std::vector<int64_t> working(jobs.size());
  const auto bytes_of = [&](size_t at) {
    return working[at] + std::ssize(jobs[at].task.file.scan) + Table::bytes_for(1);
  };
  int64_t all = 0;
  for (size_t at = 0; at < jobs.size(); ++at) {
    working[at] = working_bytes(jobs[at].task);
    all += bytes_of(at);
  }
  const int64_t share = divide_up(all, divide_up(all, kWaveBytes));

  std::deque<Wave> waves;
  int64_t in_flight = 0;
  const auto finish_oldest = [&] {
    waves.front().finish();
    in_flight -= waves.front().bytes();
    waves.pop_front();
  };
  for (size_t first = 0, end = 0; first < jobs.size(); first = end) {
    int64_t bytes = 0;
    while (end < jobs.size() && bytes < share) bytes += bytes_of(end++);
    while (!waves.empty() && in_flight + bytes > kBytesInFlight) finish_oldest();
    in_flight += waves
                     .emplace_back(call, jobs.subspan(first, end - first),
                                   std::reduce(working.begin() + first, working.begin() + end))
                     .bytes();
  }
  while (!waves.empty()) finish_oldest();
}

const void* pinned_block_of(Call call, Input data) {
  return streams(call).pinned_block(call.get(), data.get());
}

const char* why_not_on([[maybe_unused]] Call call) {
#if OPDOCK_VULKAN
  if (call.device().device_type == kDLVulkan && vulkan::refusal(call, kJpegDecoder) != nullptr)
    return "a JPEG, since the device lacks 64-bit integers or narrow storage";
#endif
  return nullptr;
}

}  // namespace od::codec::device
