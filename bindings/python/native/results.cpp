#include "results.hpp"

#include "errors.hpp"
#include "numpy.hpp"
#include "tensor.hpp"

namespace od::py {
namespace {

nb::object to_torch(Tensor tensor, const ArrayType& type) {
  const DLDevice device = tensor.device();
  if (!is_host(device)) {
    const od_stream consumer = stream_on(device, type.current_stream(device), OD_STREAM_TRANSIENT);
    tensor = Tensor(tensor.export_to(&consumer));
  }
  void* object = nullptr;
  if (type.exchange->managed_tensor_to_py_object_no_sync(tensor.release(), &object) != 0) {
    nb::raise_python_error();
  }
  return nb::steal(static_cast<PyObject*>(object));
}

}  // namespace

nb::object to_array(Tensor tensor, const ArrayType* type, bool is_sole) {
  const DLDeviceType where = tensor.device().device_type;
  const bool may_hold = type != nullptr && type->framework.is_valid() &&
                        bit_of(tensor.dtype()) != OD_OTHER_DTYPE &&
                        (where == kDLCPU || (where == kDLCUDA && type->has_cuda));
  if (!may_hold) return object_of(std::move(tensor));
  if (type->is_numpy && numpy::can_hold(tensor.dtype()))
    return numpy::wrap(std::move(tensor), is_sole);
  if (type->is_torch && type->exchange != nullptr) return to_torch(std::move(tensor), *type);
  return call(type->framework.attr("wrap"), object_of(std::move(tensor)));
}

void FrameworkAllocator::install(od_run_options& options) {
  options.allocate_data = this;
  options.allocate = [](void* self, od_allocation* request, od_tensor** tensor) {
    return static_cast<FrameworkAllocator*>(self)->allocate(*request->shape, request->device,
                                                            *tensor);
  };
}

// The library's current stream and device are the caller's thread's, so other threads cannot ask.
od_status FrameworkAllocator::allocate(const od_shape& shape, DLDevice device,
                                       od_tensor*& tensor) noexcept {
  if (same(device, stream_.device) && std::this_thread::get_id() == caller_) {
    const WithGil gil;
    if (!boundary(false, [&] { return (tensor = ask_framework(shape)), true; })) {
      failure_.emplace();
      return OD_ERROR_MEMORY;
    }
    if (tensor != nullptr) return OD_OK;
  }
  return od_tensor_empty(&shape, &device, &stream_, &tensor);
}

od_tensor* FrameworkAllocator::ask_framework(const od_shape& shape) {
  const nb::object stream =
      is_current_ ? nb::none() : nb::object(nb::int_(reinterpret_cast<uintptr_t>(stream_.handle)));
  const nb::object array =
      call(type_.framework.attr("empty"), tuple_of(Dims(shape.dims, shape.ndim)),
           string_of(name_of(shape.dtype)), nb::int_(stream_.device.device_id), stream);
  if (array.is_none()) return nullptr;
  made_.emplace_back().open(array, Array::Use::kWrite);
  return const_cast<od_tensor*>(made_.back().get());
}

nb::handle FrameworkAllocator::allocate_batch(std::span<const Shape> shapes, od_tensor** samples) {
  const Shape& first = shapes.front();
  const auto is_as_first = [&](const Shape& shape) {
    return shape.ndim == first.ndim && std::ranges::equal(shape.extents(), first.extents());
  };
  if (!first.known() || first.ndim == OD_MAX_RANK || !std::ranges::all_of(shapes, is_as_first)) {
    return {};
  }
  Shape whole(first.dtype, {std::ssize(shapes)});
  for (const int64_t extent : first.extents()) whole.push_back(extent);
  const od_tensor* dense = ask_framework(whole);
  if (dense == nullptr) return {};
  for (od_tensor& row : rows_.emplace_back(rows_of(dense))) *samples++ = &row;
  return made_.back().object();
}

// They are asked for in the order in which they were made, or nearly.
nb::handle FrameworkAllocator::find(const od_tensor* output) {
  for (size_t tried = 0; tried < made_.size() && output->deleter == nullptr; ++tried) {
    const Array& array = made_[next_++ % made_.size()];
    if (array.get() == output) return array.object();
  }
  return {};
}

void FrameworkAllocator::raise_failure() {
  if (!failure_) return;
  od_clear_error();
  failure_->restore();
  nb::raise_python_error();
}

}  // namespace od::py
