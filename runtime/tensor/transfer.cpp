#include "tensor/transfer.hpp"

#include <cstring>
#include <opdock/cpp/walk.hpp>

#include "device/trace.hpp"

namespace od::rt {
namespace {

// Pageable memory goes through pinned pieces: the host copies one while the device moves another.
constexpr int64_t kPieceBytes = int64_t{8} << 20;
// Up to here, planning a copy on the host takes longer than making it.
constexpr int64_t kShortBytes = 4096;

void copy_within(Queues& queues, Device& device, const Operand& to, const Operand& from) {
  Queue* queue = device.is_host() ? nullptr : &queues.on(device);
  if (queue != nullptr) {
    queue->use(from.storage, Access::kRead);
    queue->use(to.storage, Access::kWrite);
  }
  void* stream = queue != nullptr ? queue->stream() : nullptr;
  const Span span(OD_SPAN_COPY, "copy", queue, to.info.bytes);
  if (queue == nullptr && to.info.compact && from.info.compact && to.info.bytes <= kShortBytes) {
    std::memcpy(to.view().data(), from.view().data(), to.info.bytes);
    return;
  }
  device.backend().copy(device.ordinal(), stream, to.view().data(), from.view().data(),
                        Walk<2>({to.view(), from.view()}), to.view().item_size());
}

void copy_host_bytes(void* to, const void* from, int64_t bytes) {
  Walk<2> walk;
  walk.add({bytes, {1, 1}});
  walk.finish({1, 1});
  host_device().backend().copy(0, nullptr, to, from, walk, 1);
}

// Runs `body` on a compact stand-in for `operand`, copying before a read or after a write.
template <class Body>
void as_compact(Queues& queues, const Operand& operand, Access access, const Body& body) {
  if (operand.info.compact) {
    body(operand);
    return;
  }
  Device& device = find_device(operand.info.device);
  const TensorPtr compact = make_tensor(queues, device, Shape(operand.view()));
  if (access == Access::kRead) copy_within(queues, device, compact->operand(), operand);
  body(compact->operand());
  if (access == Access::kWrite) copy_within(queues, device, operand, compact->operand());
}

void transfer(Queue& queue, Direction direction, Storage* pinned_storage, std::byte* pinned,
              const Operand& on_device, int64_t offset, int64_t bytes) {
  const bool to_device = direction == Direction::kToDevice;
  queue.use(pinned_storage, to_device ? Access::kRead : Access::kWrite);
  queue.use(on_device.storage, to_device ? Access::kWrite : Access::kRead);
  std::byte* remote = on_device.view().data() + offset;
  const Span span(OD_SPAN_COPY, to_device ? "upload" : "download", &queue, bytes);
  queue.device().backend().transfer(queue.device().ordinal(), queue.stream(), direction,
                                    to_device ? remote : pinned, to_device ? pinned : remote,
                                    bytes);
}

void upload(Queue& queue, const Operand& to, const Operand& from) {
  for (int64_t offset = 0; offset < from.info.bytes; offset += kPieceBytes) {
    const int64_t bytes = std::min(kPieceBytes, from.info.bytes - offset);
    if (offset > 0) queue.commit();
    const Ref<Storage> piece = queue.allocate(Memory::kPinned, bytes);
    copy_host_bytes(piece->data(), from.view().data() + offset, bytes);
    transfer(queue, Direction::kToDevice, piece.get(), piece->data(), to, offset, bytes);
  }
}

void download(Queue& queue, const Operand& to, const Operand& from) {
  struct Piece {
    Ref<Storage> pinned;
    Ref<Fence> arrived;
    int64_t bytes = 0;
  };
  const auto fetch = [&](int64_t offset) {
    Piece piece;
    if (offset >= from.info.bytes) return piece;
    piece.bytes = std::min(kPieceBytes, from.info.bytes - offset);
    piece.pinned = queue.allocate(Memory::kPinned, piece.bytes);
    transfer(queue, Direction::kToHost, piece.pinned.get(), piece.pinned->data(), from, offset,
             piece.bytes);
    piece.arrived = queue.fence();
    return piece;
  };
  Piece next = fetch(0);
  for (int64_t offset = 0; next.pinned; offset += kPieceBytes) {
    const Piece piece = std::exchange(next, fetch(offset + kPieceBytes));
    piece.arrived->wait_on_host();
    copy_host_bytes(to.view().data() + offset, piece.pinned->data(), piece.bytes);
  }
}

}  // namespace

void copy(Queues& queues, const Operand& to, const Operand& from) {
  Device& target = find_device(to.info.device);
  Device& source = find_device(from.info.device);
  if (to.info.bytes == 0) return;
  if (&target == &source) {
    if (!to.info.overlaps(from.info)) {
      copy_within(queues, target, to, from);
    } else if (!same_elements(to.view(), from.view())) {
      copy_within(queues, target, to, copy_to(queues, target, from)->operand());
    }
    return;
  }
  if (!target.is_host() && !source.is_host()) {
    queues.on(target).refuse_in_capture("a copy between devices");
    copy(queues, to, copy_to(queues, host_device(), from)->operand());
    return;
  }
  Queue& queue = queues.on(source.is_host() ? target : source);
  queue.refuse_in_capture("a copy to or from host memory");
  as_compact(queues, from, Access::kRead, [&](const Operand& compact_from) {
    as_compact(queues, to, Access::kWrite, [&](const Operand& compact_to) {
      (source.is_host() ? upload : download)(queue, compact_to, compact_from);
    });
  });
}

TensorPtr copy_to(Queues& queues, Device& device, const Operand& from) {
  TensorPtr tensor = make_tensor(queues, device, Shape(from.view()));
  copy(queues, tensor->operand(), from);
  return tensor;
}

void queue_transfer(Queues& queues, Direction direction, const Operand& pinned,
                    const Operand& on_device) {
  if (pinned.info.bytes == 0) return;
  Queue& queue = queues.on(find_device(on_device.info.device));
  const Access access = direction == Direction::kToDevice ? Access::kWrite : Access::kRead;
  as_compact(queues, on_device, access, [&](const Operand& compact) {
    transfer(queue, direction, pinned.storage, pinned.view().data(), compact, 0, pinned.info.bytes);
  });
}

void checked_copy(const od_tensor* to, const od_tensor* from, const od_stream* stream) {
  Arena arena;
  const Operand target = to_operand(to, "the copy's destination", arena);
  const Operand source = to_operand(from, "the copy's source", arena);
  if (const char* problem = why_unwritable(target)) {
    fail(OD_ERROR_VALUE, "the copy's destination ", problem);
  }
  const bool same_dtype = same(target.view().dtype(), source.view().dtype());
  if (!same_dtype || !std::ranges::equal(target.view().shape(), source.view().shape())) {
    fail(same_dtype ? OD_ERROR_VALUE : OD_ERROR_TYPE, "cannot copy ",
         describe(Shape(source.view())), " to ", describe(Shape(target.view())));
  }

  std::optional<Device::SideStream> side;
  od_stream side_stream = sized<od_stream>();
  if (stream == nullptr && source.storage != nullptr && !source.is_on_host() &&
      !same(source.info.device, target.info.device)) {
    side_stream.device = source.info.device;
    side_stream.handle = side.emplace(find_device(source.info.device)).handle();
    stream = &side_stream;
  }
  Queues queues(stream, arena);
  const std::optional<DLDevice> on = queues.stream_device();
  const bool all_host = target.is_on_host() && source.is_on_host();
  if (on && !all_host && !same(*on, target.info.device) && !same(*on, source.info.device)) {
    fail(OD_ERROR_VALUE, "the stream is on ", device_name(*on), ", but the copy is from ",
         device_name(source.info.device), " to ", device_name(target.info.device));
  }
  copy(queues, target, source);
  queues.commit();
}

}  // namespace od::rt
