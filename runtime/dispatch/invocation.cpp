#include "dispatch/invocation.hpp"

#include <algorithm>
#include <type_traits>

#include "support/log.hpp"
#include "support/thread_pool.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

static_assert(std::is_standard_layout_v<Invocation>);

od_status fail_with(const od_call* call, od_status code, int64_t sample, const char* message,
                    const char* payload_type, void* payload, void (*destroy)(void*)) noexcept {
  Invocation& invocation = invocation_of(call);
  if (code == OD_OK) code = OD_ERROR_FAILED;
  try {
    Cause cause{code, batch_sample(invocation, sample), {}};
    if (payload != nullptr || destroy != nullptr) {
      const Ref<Plugin> pin(&invocation.prepared->op().plugin());
      cause.payload.reset(payload, [pin, destroy](void* object) {
        if (destroy != nullptr) destroy(object);
      });
    }
    cause.message = message != nullptr ? message : "failed";
    cause.payload_type = payload_type != nullptr ? payload_type : "";
    invocation.causes.add(std::move(cause));
  } catch (...) {  // NOLINT(bugprone-empty-catch): the code alone still fails the call
  }
  return code;
}

od_status fail_plain(const od_call* call, od_status code, int64_t sample,
                     const char* message) noexcept {
  return fail_with(call, code, sample, message, nullptr, nullptr, nullptr);
}

od_status scratch(const od_call* call, int32_t kind, size_t bytes, void** memory) noexcept {
  return serve(call, OD_NO_SAMPLE, [&](Invocation& invocation) {
    if (kind < OD_SCRATCH_HOST || kind > OD_SCRATCH_PINNED) {
      fail(OD_ERROR_PLUGIN, "the kernel asked for scratch of the unknown kind ", kind);
    }
    if (bytes > INT64_MAX / 2)
      fail(OD_ERROR_MEMORY, "cannot allocate ", bytes, " bytes of scratch");
    void*& result = need(memory, "memory");
    if (kind == OD_SCRATCH_HOST || call->device.device_type == kDLCPU) {
      result = invocation.allocate_scratch(bytes);
    } else {
      const Memory where = kind == OD_SCRATCH_DEVICE ? Memory::kDevice : Memory::kPinned;
      result = invocation.services->device_scratch(where, bytes);
    }
  });
}

// The kernel's own entry for an output that it has yet to make.
const od_tensor*& open_output(Invocation& invocation, int32_t output, int64_t sample) {
  const od_call& call = invocation.call;
  if (output < 0 || output >= call.num_outputs || sample < 0 || sample >= call.batch_size ||
      (sample > 0 && invocation.prepared->op().outputs()[output].is(OD_ARG_PER_BATCH))) {
    fail(OD_ERROR_PLUGIN, "the kernel made output ", output, " of sample ", sample,
         ", which the call does not have");
  }
  const od_tensor* const& entry = call.outputs[output * call.batch_size + sample];
  if (entry != nullptr) {
    fail(OD_ERROR_PLUGIN, "the kernel made ", invocation.prepared->op().outputs().label(output),
         ", which exists already");
  }
  return const_cast<const od_tensor*&>(entry);
}

od_status allocate_output(const od_call* call, int32_t output, int64_t sample,
                          const od_shape* shape, const od_tensor** tensor) noexcept {
  return serve(call, sample, [&](Invocation& invocation) {
    const od_tensor*& entry = open_output(invocation, output, sample);
    entry = invocation.services->allocate_output(output, batch_sample(invocation, sample),
                                                 checked_shape(need(shape, "shape")));
    if (tensor != nullptr) *tensor = entry;
  });
}

template <class Managed>
od_status set_output(const od_call* call, int32_t output, int64_t sample,
                     Managed* tensor) noexcept {
  Foreign foreign(tensor);
  return serve(call, sample, [&](Invocation& invocation) {
    const od_tensor*& entry = open_output(invocation, output, sample);
    entry = invocation.services->set_output(output, batch_sample(invocation, sample),
                                            std::move(foreign));
  });
}

od_status retain(const od_call* call, const od_tensor* tensor, od_tensor** retained) noexcept {
  return serve(call, OD_NO_SAMPLE, [&](Invocation& invocation) {
    od_tensor*& result = need(retained, "retained");
    Arena arena;
    const Operand operand = to_operand(tensor, "the tensor to retain", arena);
    const Tensor* owned = Tensor::from(tensor);
    if (owned != nullptr && !owned->storage()->is_owned()) owned = nullptr;
    if (!operand.is_on_host()) {
      result = Tensor::give(need(invocation.services, "tensor").retain(operand, owned));
      return;
    }
    Queues none(nullptr, arena);
    const TensorPtr copy = owned == nullptr ? copy_to(none, host_device(), operand) : nullptr;
    result = Tensor::give((copy ? *copy : *owned).share(DLPACK_FLAG_BITMASK_READ_ONLY));
  });
}

int32_t is_cancelled(const od_call* call) noexcept {
  const std::atomic<bool>* cancelled = invocation_of(call).cancelled;
  return cancelled != nullptr && *cancelled ? 1 : 0;
}

void count(const od_call* call, const char* what, int64_t amount) noexcept {
  (void)serve(call, OD_NO_SAMPLE, [&](Invocation& invocation) {
    if (invocation.services != nullptr) invocation.services->count(&need(what, "what"), amount);
  });
}

}  // namespace

void refuse_exception() {
  fail(OD_ERROR_PLUGIN, "an exception crossed the ABI: ", Failure::current().what());
}

Failure Invocation::failure(od_status status) {
  std::vector<Cause> all;
  causes.each([&all](Cause& cause) { all.push_back(std::move(cause)); });
  std::ranges::reverse(all);
  if (all.empty()) {
    all.push_back(
        {status, only_sample, text("failed with status ", status, ", and gave no reason")});
  }
  return Failure(std::move(all));
}

void* Invocation::allocate_scratch(size_t bytes) {
  bytes += kBlockAlignment;
  auto* block = static_cast<Scratch*>(thread_blocks().allocate(bytes, kBlockAlignment));
  *block = {scratch.load(std::memory_order_relaxed), bytes};
  while (!scratch.compare_exchange_weak(block->next, block, std::memory_order_acq_rel)) {
  }
  return reinterpret_cast<std::byte*>(block) + kBlockAlignment;
}

void Invocation::free_scratch() noexcept {
  for (Scratch* block = scratch.load(std::memory_order_acquire); block != nullptr;) {
    const Scratch front = *block;
    thread_blocks().deallocate(std::exchange(block, front.next), front.bytes, kBlockAlignment);
  }
}

od_host make_host_table(const void* (*extension)(const char* name, uint32_t version)) {
  od_host host = sized<od_host>();
  host.abi_major = OD_ABI_MAJOR;
  host.abi_minor = OD_ABI_MINOR;
  host.extension = extension;
  host.fail = fail_plain;
  host.fail_with = fail_with;
  host.log = log;
  host.scratch = scratch;
  host.parallel_for = parallel_for;
  host.allocate_output = allocate_output;
  host.set_output = set_output<od_tensor>;
  host.set_output_legacy = set_output<DLManagedTensor>;
  host.retain = retain;
  host.is_cancelled = is_cancelled;
  host.count = count;
  return host;
}

}  // namespace od::rt
