// Operators that a test defines for itself, in the plugin "test".
#pragma once

#include <atomic>
#include <mutex>
#include <opdock/opdock.hpp>
#include <opdock/plugin.hpp>
#include <utility>

#include "mock/control.hpp"
#include "support/devices.hpp"
#include "support/tensors.hpp"

namespace test {

od_plugin* door();
const od_host& host();
const od_registry_extension& registry();

// Registers the operator without a name, so that nothing is left once its references are gone.
od::Operator define(od::Op op);
od::Operator define(od_op_desc desc);

// test.twice: y = 2 * x for compact int32, on the CPU and on the mock devices, where it is late.
void twice_cpu(od::In<int32_t> x, od::Out<int32_t> y);
void twice_mock(od::Call call, od::In<int32_t> x, od::Out<int32_t> y);
od::Op twice_schema();
od::Prepared twice(const DLDevice* device = nullptr);

using Numbers = std::vector<int32_t>;

// Collects the log while it exists.
class Log {
 public:
  Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { od_set_log(nullptr, nullptr); }

  // What came since the last call, a line a message.
  std::string take();

 private:
  std::mutex mutex_;
  std::string lines_;
};

// Holds back a mock stream's later work until it is opened, or ends.
class Gate {
 public:
  explicit Gate(const od_stream* stream)
      : open_(mock::control().hold(stream->device.device_id, stream->handle)) {}
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  void open() {
    if (open_) std::exchange(open_, nullptr)();
  }

 private:
  std::function<void()> open_;
};

// Gives a foreign tensor a deleter that counts its calls.
class Counted {
 public:
  explicit Counted(od::View tensor);

  od_tensor* get() { return lent_.get(); }
  DLManagedTensor* legacy() { return &legacy_; }
  [[nodiscard]] int ended() const { return ended_; }

 private:
  Lent lent_;
  DLManagedTensor legacy_;
  std::atomic<int> ended_{0};
};

// Runs with an explanation.
struct Explained {
  Explained(const od::Prepared& op, const std::vector<od::View>& inputs,
            const std::vector<od::View>& given = {}, od::RunOptions options = {});

  // "argument: reason, bytes; ..."
  [[nodiscard]] std::string copies() const;

  od::Explanation account;
  std::vector<od::Tensor> outputs;
};

od_pool_stats pool_stats(DLDevice device, int32_t pool = OD_POOL_DEVICE);

}  // namespace test
