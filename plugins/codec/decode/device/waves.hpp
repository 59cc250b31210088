// Runs the device's JPEG decoder on a batch, in waves: one is uploaded while another is decoded.
#pragma once

#include <opdock/plugin.hpp>

#include "codec/decode/device/plan.hpp"

namespace od::codec::device {

struct Job {
  Task task;
  int64_t sample;
  const void* pinned_block;       // that the file lies in, if any
  const char* refusal = nullptr;  // what the file is, if the host must decode it
};

// Returns once it knows each job's refusal. The others' pixels are then queued on the call's
// stream, and no file is needed any more. It may reorder the jobs.
void decode(Call call, std::span<Job> jobs);

// Null unless the device can upload the input from where it is.
const void* pinned_block_of(Call call, Input data);

// Returns why the call's device cannot run the decoder, or nullptr.
const char* why_not_on(Call call);

}  // namespace od::codec::device
