// Turns "image.gray | image.sobel border=zero" into steps that are ready to run.
#pragma once

#include <opdock/opdock.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace od::cli {

constexpr const char* kDecode = "codec.decode";
constexpr const char* kEncode = "codec.encode";

// The place of one tensor in a call.
struct Slot {
  const od_arg_desc* arg;
  size_t index;  // among the call's inputs, or its outputs
  size_t sample;
};

struct Step {
  Prepared prepared;
  DLDevice device;
  uint32_t position = 0;  // in the chain
  size_t batch_size = 1;
  // One for each tensor that the step takes and gives, in their order.
  std::vector<Slot> inputs, outputs;

  [[nodiscard]] std::string_view name() const { return prepared.desc().name; }
};

struct Counts {
  size_t inputs, outputs;
};

// Prepares each step, and checks that the files and the steps fit together. Throws UsageError.
std::vector<Step> plan_chain(std::string_view chain, DLDevice device, Counts files);

// A step from one tensor to one, on the CPU. Throws UsageError.
Step plan_codec(const char* name, const std::string& attrs);

// Whether the argument is declared as a file's bytes are.
inline bool is_host_bytes(const od_arg_desc& arg) {
  return (arg.flags & OD_ARG_HOST) != 0 && arg.dtypes == OD_UINT8;
}

}  // namespace od::cli
