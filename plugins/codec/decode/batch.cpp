#include "codec/decode/batch.hpp"

#include <map>
#include <vector>

#include "codec/decode/device/waves.hpp"
#include "codec/decode/host_batch.hpp"

namespace od::codec {
namespace {

// Returns what the file is, if it is for the host; or else fills in the job.
const char* examine(Call call, Mode mode, bool orient, device::Job& job) {
  const Input data = call.input(0, job.sample);
  const Output image = call.output(0, job.sample);
  const File file(data);
  if (file.format != &kJpeg) return file.format->name;
  SequentialJpeg& jpeg = job.task.file;
  if (const char* kind = read_sequential(file.bytes, orient, jpeg)) return kind;
  if (const char* kind = device::why_unfit(jpeg)) return kind;
  job.task.part = part_for(jpeg.header, call.input(1, job.sample), mode, image);
  job.task.channels = image.rank() == 2 ? 1 : static_cast<int>(image.shape(2));
  job.task.pixels = reinterpret_cast<uintptr_t>(image.data());
  job.pinned_block = device::pinned_block_of(call, data);
  return nullptr;
}

// Moves the refused ones out of `jobs`, and gives their samples.
std::vector<int64_t> take_refused(Call call, std::vector<device::Job>& jobs) {
  std::vector<int64_t> samples;
  std::map<const char*, int64_t> kinds;
  std::erase_if(jobs, [&](const device::Job& job) {
    if (job.refusal == nullptr) return false;
    samples.push_back(job.sample);
    ++kinds[job.refusal];
    return true;
  });
  for (const auto& [kind, count] : kinds) call.count(text("on the host: ", kind).c_str(), count);
  std::ranges::sort(samples);
  return samples;
}

}  // namespace

void decode_batch(Call call, Mode mode, bool orient) {
  constexpr int64_t kHeadersAtOnce = 32;
  const char* const for_all = device::why_not_on(call);
  std::vector<device::Job> jobs(call.batch_size());
  call.parallel_for(call.batch_size(), kHeadersAtOnce, [&](int64_t begin, int64_t end) {
    for (; begin < end; ++begin) {
      device::Job& job = jobs[begin];
      job.sample = begin;
      try {
        job.refusal = examine(call, mode, orient, job);
      } catch (const Error&) {
        job.refusal = "a file that has changed";  // the host's decoder reports that
      }
      if (job.refusal == nullptr) job.refusal = for_all;
    }
  });
  decode_on_host(call, mode, orient, take_refused(call, jobs), [&] { device::decode(call, jobs); });
  decode_on_host(call, mode, orient, take_refused(call, jobs), [] {});
  if (!jobs.empty()) call.count("on the device", std::ssize(jobs));
}

}  // namespace od::codec
