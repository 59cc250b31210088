#include "direct.hpp"

#include "devices.hpp"
#include "errors.hpp"
#include "numpy.hpp"
#include "torch.hpp"

namespace od::py {
namespace {

constexpr size_t kMostArrays = 6;

struct Lent {
  od_tensor tensor;
  std::array<int64_t, OD_MAX_RANK> shape, strides;
};

// The lists are copied: they are the object's own, and another thread may change them.
bool lend_by_exchange(PyObject* object, const ArrayType& type, Lent& lent) {
  DLTensor& view = lent.tensor.dl_tensor;
  if (type.exchange->dltensor_from_py_object_no_sync(object, &view) != 0) {
    PyErr_Clear();
    return false;
  }
  if (static_cast<uint32_t>(view.ndim) > OD_MAX_RANK || view.strides == nullptr) return false;
  for (int axis = 0; axis < view.ndim; ++axis) {
    lent.shape[axis] = view.shape[axis];
    lent.strides[axis] = view.strides[axis];
  }
  view.shape = lent.shape.data();
  view.strides = lent.strides.data();
  lent.tensor.flags = 0;
  return torch::is_plain(object, type, view);
}

bool lend(PyObject* object, const ArrayType& type, Lent& lent) {
  lent.tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  lent.tensor.deleter = nullptr;
  if (type.protocol == Protocol::kExchange) return lend_by_exchange(object, type, lent);
  lent.tensor.dl_tensor.shape = lent.shape.data();
  lent.tensor.dl_tensor.strides = lent.strides.data();
  return numpy::describe(object, lent.tensor) == numpy::Fit::kYes;
}

}  // namespace

bool run_direct(od_prepared* prepared, const std::optional<DLDevice>& device, const Schema& schema,
                std::span<PyObject* const> inputs, PyObject* out) {
  if (!schema.allows_direct || inputs.size() >= kMostArrays) return false;
  const ArrayType& type = ArrayType::of(nb::handle(out));
  if (!type.lends) return false;

  std::array<Lent, kMostArrays> lent;
  std::array<od_tensor*, kMostArrays> tensors;
  for (size_t at = 0; at <= inputs.size(); ++at) {
    PyObject* object = at < inputs.size() ? inputs[at] : out;
    if (object == nullptr || Py_TYPE(object) != type.type || !lend(object, type, lent[at]))
      return false;
    tensors[at] = &lent[at].tensor;
    if (!same(tensors[at]->dl_tensor.device, device.value_or(tensors[0]->dl_tensor.device))) {
      return false;
    }
  }

  if (type.is_torch) torch::note_write(out, type);
  const auto run_with = [&](const od_run_options* options) {
    run_released(od_run, prepared, tensors.data(), static_cast<int32_t>(inputs.size()),
                 &tensors[inputs.size()], 1, options);
  };
  if (const DLDevice where = tensors[0]->dl_tensor.device; is_host(where)) {
    run_with(nullptr);
  } else {
    const od_stream stream = stream_on(where, type.current_stream(where));
    const RunOptions options(&stream);
    run_with(&options);
  }
  return true;
}

}  // namespace od::py
