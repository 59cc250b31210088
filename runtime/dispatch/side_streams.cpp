#include "dispatch/side_streams.hpp"

#include "device/trace.hpp"
#include "dispatch/invocation.hpp"

namespace od::rt {
namespace {

Queue& queue_of(const Invocation& invocation) {
  Queue* queue = invocation.services != nullptr ? invocation.services->queue() : nullptr;
  if (queue == nullptr) fail(OD_ERROR_PLUGIN, "a kernel on the CPU has no streams");
  return *queue;
}

class Side : public od_side {
 public:
  explicit Side(Invocation& owner)
      : od_side{},
        owner_(owner),
        stream_(queue_of(owner).device()),
        queue_(queue_of(owner).device(), stream_.handle()),
        services_(owner.services->queues(), &queue_, nullptr),
        invocation_(*owner.prepared) {
    call = &invocation_.call;
    queue_of(owner).refuse_in_capture("a side stream");
    services_.keep_scratch(scratch_);
    services_.describe(invocation_.call);
    invocation_.services = &services_;
    invocation_.only_sample = owner.only_sample;
    invocation_.cancelled = owner.cancelled;
    invocation_.is_run = true;
  }

  void wait() {
    if (std::exchange(has_waited_, true)) return;
    queue_.fence()->wait_on_host();
  }

  void end() noexcept {
    (void)serve(&owner_.call, OD_NO_SAMPLE, [&](Invocation& owner) {
      invocation_.causes.each([&](Cause& cause) { owner.causes.add(std::move(cause)); });
    });
    const od_status status = serve(&owner_.call, OD_NO_SAMPLE, [&](Invocation& owner) {
      wait();
      // The owner's own queue must go on holding the call's tensors.
      Queue later(queue_.device(), queue_of(owner).stream());
      for (const Ref<Storage>& storage : scratch_) {
        if (storage->pinned_for() == nullptr) later.hold(*storage, Access::kWrite);
      }
      later.commit();
    });
    if (status != OD_OK) (void)queue_.device().drain();
  }

 private:
  Invocation& owner_;
  Device::SideStream stream_;
  std::vector<Ref<Storage>> scratch_;
  Queue queue_;
  RunServices services_;
  Invocation invocation_;
  bool has_waited_ = false;
};

od_status begin(const od_call* call, od_side** side) noexcept {
  return serve(call, OD_NO_SAMPLE, [&](Invocation& owner) {
    od_side*& result = need(side, "side");
    result = std::make_unique<Side>(owner).release();
  });
}

od_status wait(od_side* side) noexcept {
  return serve(side->call, OD_NO_SAMPLE,
               [&](Invocation& /*own*/) { static_cast<Side*>(side)->wait(); });
}

void end(od_side* side) noexcept {
  const std::unique_ptr<Side> ended(static_cast<Side*>(side));
  if (ended) ended->end();
}

template <Direction kDirection>
od_status transfer(const od_call* call, void* to, const void* from, size_t bytes) noexcept {
  return serve(call, OD_NO_SAMPLE, [&](Invocation& invocation) {
    Queue& queue = queue_of(invocation);
    const Span span(OD_SPAN_COPY, kDirection == Direction::kToDevice ? "upload" : "download",
                    &queue, static_cast<int64_t>(bytes));
    if (bytes == 0) return;
    queue.device().backend().transfer(queue.device().ordinal(), queue.stream(), kDirection, to,
                                      from, bytes);
  });
}

const void* pinned_block(const od_call* call, const od_tensor* input) noexcept {
  const Tensor* owned = input != nullptr ? Tensor::from(input) : nullptr;
  const Device* device = owned != nullptr ? owned->storage()->pinned_for() : nullptr;
  return device != nullptr && same(device->id(), call->device) ? owned->storage()->data() : nullptr;
}

constexpr od_side_streams_extension kSideStreams{
    sizeof(od_side_streams_extension), begin,       wait, end, transfer<Direction::kToDevice>,
    transfer<Direction::kToHost>,      pinned_block};

}  // namespace

const od_side_streams_extension& side_streams_extension() { return kSideStreams; }

}  // namespace od::rt
