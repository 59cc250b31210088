#include "support/ops.hpp"

#include "support/files.hpp"

namespace test {

od_plugin* door() {
  static const od::Plugin plugin(built("door.so"));
  return plugin.get();
}

const od_host& host() {
  return *static_cast<const od_host*>(od_plugin_extension(door(), "host", 1));
}

const od_registry_extension& registry() {
  return *static_cast<const od_registry_extension*>(host().extension(OD_REGISTRY_EXTENSION, 1));
}

od::Operator define(od::Op op) { return define(*op.describe()); }

od::Operator define(od_op_desc desc) {
  desc.flags |= OD_OP_UNLISTED;
  od_op* handle = nullptr;
  od::check(registry().add_op(door(), &desc, &handle));
  return od::Operator(handle);
}

void twice_cpu(od::In<int32_t> x, od::Out<int32_t> y) {
  if (!x.is_compact() || !y.is_compact()) od::fail(OD_ERROR_FAILED, "a tensor is not compact");
  if (x.size() > 0 && mock::control().owner(x.data()) >= 0)
    od::fail(OD_ERROR_FAILED, "x is on a device");
  for (int64_t at = x.size(); at-- > 0;)
    y[at] = static_cast<int32_t>(2 * static_cast<uint32_t>(x[at]));
}

void twice_mock(od::Call call, od::In<int32_t> x, od::Out<int32_t> y) {
  const int device = mock::control().current_device();
  if (!x.is_compact() || !y.is_compact()) od::fail(OD_ERROR_FAILED, "a tensor is not compact");
  if (device != call.device().device_id || mock::control().owner(x.data()) != device ||
      mock::control().owner(y.data()) != device) {
    od::fail(OD_ERROR_FAILED, "the kernel or a tensor is on the wrong device");
  }
  mock::control().launch(call.stream(), [from = x.data(), to = y.data(), count = x.size()] {
    for (int64_t at = 0; at < count; ++at)
      to[at] = static_cast<int32_t>(2 * static_cast<uint32_t>(from[at]));
  });
}

od::Op twice_schema() { return od::op("twice", "").input("x").output("y", od::like("x")); }

od::Prepared twice(const DLDevice* device) {
  od::Op op =
      twice_schema().cpu<twice_cpu>().kernel<twice_mock>(kDLExtDev, {.traits = OD_KERNEL_CAPTURE});
  return od::Prepared(define(op), "", device);
}

Log::Log() {
  const auto note = [](void* data, int32_t /*level*/, const char* message) {
    auto& log = *static_cast<Log*>(data);
    const std::scoped_lock lock(log.mutex_);
    log.lines_ += od::text(message, '\n');
  };
  od_set_log(note, this);
}

std::string Log::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(lines_, {});
}

Counted::Counted(od::View tensor)
    : lent_(tensor), legacy_{lent_.get()->dl_tensor, &ended_, nullptr} {
  const auto end = [](auto* managed) { ++*static_cast<std::atomic<int>*>(managed->manager_ctx); };
  legacy_.deleter = end;
  lent_.get()->deleter = end;
  lent_.get()->manager_ctx = &ended_;
}

Explained::Explained(const od::Prepared& op, const std::vector<od::View>& inputs,
                     const std::vector<od::View>& given, od::RunOptions options) {
  od_explanation* explanation = nullptr;
  options.explanation = &explanation;
  if (given.empty()) {
    outputs = op.run(inputs, options);
  } else {
    op.run_into(inputs, given, options);
  }
  account.reset(explanation);
}

std::string Explained::copies() const {
  std::string all;
  for (const od_copy_note* copy : od::Items(account->copies)) {
    all += od::text(all.empty() ? "" : "; ", copy->argument, ": ", copy->reason, ", ", copy->bytes);
  }
  return all;
}

od_pool_stats pool_stats(DLDevice device, int32_t pool) {
  auto stats = od::sized<od_pool_stats>();
  od::check(od_pool_get_stats(&device, pool, &stats));
  return stats;
}

}  // namespace test
