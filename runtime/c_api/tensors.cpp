// The C API: tensors.
#include <opdock/tensor.h>

#include "support/failure.hpp"
#include "tensor/exchange.hpp"
#include "tensor/transfer.hpp"

using namespace od::rt;

namespace {

// Hands the caller the tensor that `make` returns.
template <class Make>
od_status produce(od_tensor** result, const Make& make) noexcept {
  return boundary([&] {
    od_tensor*& target = need(result, "the result");
    target = Tensor::give(make());
  });
}

TensorPtr make_empty(const od::Shape& shape, const DLDevice* device, const od_stream* stream) {
  Device& where = device != nullptr ? find_device(*device) : host_device();
  Queues queues(stream, thread_blocks());
  return make_tensor(queues, where, shape);
}

template <class Managed>
od_status import_either(Managed* managed, const od_stream* producer, od_tensor** tensor) {
  Foreign foreign(managed);
  return produce(tensor, [&] { return import_tensor(std::move(foreign), producer); });
}

}  // namespace

od_status od_tensor_empty(const od_shape* shape, const DLDevice* device, const od_stream* stream,
                          od_tensor** tensor) {
  return produce(tensor,
                 [&] { return make_empty(checked_shape(need(shape, "shape")), device, stream); });
}

od_status od_tensor_import(od_tensor* foreign, const od_stream* producer, od_tensor** tensor) {
  return import_either(foreign, producer, tensor);
}

od_status od_tensor_import_legacy(DLManagedTensor* foreign, const od_stream* producer,
                                  od_tensor** tensor) {
  return import_either(foreign, producer, tensor);
}

od_status od_tensor_export(const od_tensor* tensor, const od_stream* consumer,
                           od_tensor** exported) {
  return produce(exported, [&] { return export_tensor(tensor, consumer); });
}

od_status od_tensor_export_legacy(const od_tensor* tensor, const od_stream* consumer,
                                  DLManagedTensor** exported) {
  return boundary([&] {
    DLManagedTensor*& target = need(exported, "exported");
    target = to_legacy(export_tensor(tensor, consumer));
  });
}

od_status od_tensor_share(const od_tensor* tensor, od_tensor** shared) {
  return produce(shared, [&] { return ours(tensor).share(); });
}

void od_tensor_release(od_tensor* tensor) { const Foreign ended(tensor); }

od_status od_tensor_copy(const od_tensor* to, const od_tensor* from, const od_stream* stream) {
  return boundary([&] { checked_copy(to, from, stream); });
}

od_status od_tensor_to(const od_tensor* from, const DLDevice* device, const od_stream* stream,
                       od_tensor** tensor) {
  return produce(tensor, [&] {
    Arena arena;
    const od::Shape shape(to_operand(from, "the tensor", arena).view());
    TensorPtr result = make_empty(shape, device, stream);
    checked_copy(result->get(), from, stream);
    return result;
  });
}

od_status od_tensor_stack_view(const od_tensor* const* samples, int64_t count, od_tensor** dense) {
  return produce(dense, [&] {
    return stack_view(
        {&need(samples, "samples"), static_cast<size_t>(std::max<int64_t>(count, 0))});
  });
}
