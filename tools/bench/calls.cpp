// Prints the cost of a call from C, as JSON. Usage: bench-calls PLUGIN
#include "calls.hpp"

#include <iostream>

namespace {

void time_cpu_calls(bench::Results& results) {
  constexpr int kCalls = 20000;
  bench::Operands operands(od::kCpu, nullptr);
  const od::Prepared empty("bench.empty");
  const od::Prepared add("core.add");
  const auto time = [&](const od::Prepared& op, std::array<od_tensor*, 3>& tensors) {
    return bench::time_calls(kCalls, [] {}, [&] { operands.run(op, tensors); })[0];
  };
  results["empty_lent"] = time(empty, operands.lent);
  results["empty_owned"] = time(empty, operands.owned);
  results["cpu_add_lent"] = time(add, operands.lent);
  operands.check_sum();
}

// The host's time, for calls in a burst and for one on an idle device, which is submitted at once.
void time_vulkan_calls(bench::Results& results, DLDevice device) {
  const od::Stream stream(device);
  bench::Operands operands(device, stream.get());
  const od::Prepared add("core.add");
  const auto call = [&] { operands.run(add, operands.owned); };
  const auto drain = [&] { stream.synchronize(); };
  results["vulkan_add_queued"] = bench::time_calls(200, drain, call)[0];
  results["vulkan_add_alone"] = bench::time_calls(1, drain, call)[0];
  operands.check_sum();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) od::fail(OD_ERROR_VALUE, "usage: bench-calls PLUGIN");
  const od::Plugin plugin(argv[1]);
  bench::Results results;
  time_cpu_calls(results);
#if OPDOCK_CUDA
  if (DLDevice gpu{}; od_device_find("cuda", &gpu) == OD_OK) bench::time_cuda_calls(results, gpu);
#endif
  if (DLDevice gpu{}; od_device_find("vulkan", &gpu) == OD_OK) time_vulkan_calls(results, gpu);
  const char* separator = "{";
  for (const auto& [name, nanoseconds] : results) {
    std::cout << separator << '"' << name << "\": " << nanoseconds;
    separator = ", ";
  }
  std::cout << "}\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
