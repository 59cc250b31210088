#include "array.hpp"

#include "errors.hpp"
#include "numpy.hpp"
#include "tensor.hpp"
#include "torch.hpp"

namespace od::py {
namespace {

constexpr const char* kNotShared = "cannot be shared through DLPack";

constinit Lazy as_numpy("opdock._values", "as_numpy");
constinit Lazy as_plain_numpy("opdock._values", "as_plain_numpy");

// The lists and the owners of a tensor that has left its Array.
struct Detached {
  od_tensor tensor;
  std::array<int64_t, OD_MAX_RANK> shape, strides;
  Managed managed;
  PyObject* owner = nullptr;

  static void end(od_tensor* tensor) {
    const std::unique_ptr<Detached> self(static_cast<Detached*>(tensor->manager_ctx));
    release_anywhere(self->owner);
  }
};

// Copies the lists, and makes up strides where there are none.
void own_lists(DLTensor& tensor, int64_t* shape, int64_t* strides) {
  if (static_cast<uint32_t>(tensor.ndim) > OD_MAX_RANK) {
    fail(OD_ERROR_VALUE, "has rank ", tensor.ndim, "; expected at most ", OD_MAX_RANK);
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) fail(OD_ERROR_VALUE, "has a NULL shape");
  uint64_t compact = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    shape[axis] = tensor.shape[axis];
    strides[axis] =
        tensor.strides != nullptr ? tensor.strides[axis] : static_cast<int64_t>(compact);
    compact *= std::max<int64_t>(shape[axis], 1);
  }
  tensor.shape = shape;
  tensor.strides = strides;
}

// CuPy 14 divides a negative stride in bytes by the item's size as if it had no sign.
void mend_strides(DLTensor& tensor) {
  const int64_t item = item_size(tensor.dtype);
  for (int axis = 0; axis < tensor.ndim && item > 1; ++axis) {
    const auto bytes = static_cast<int64_t>(static_cast<uint64_t>(tensor.strides[axis]) * item);
    if (tensor.strides[axis] > 0 && bytes < 0) tensor.strides[axis] = bytes / item;
  }
}

}  // namespace

void Array::open(nb::handle object, Use use, od_dtypes dtypes) {
  object_ = nb::borrow(object);
  type_ = &ArrayType::of(object);
  tensor_.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor_.manager_ctx = nullptr;
  tensor_.deleter = nullptr;
  tensor_.flags = 0;
  try {
    switch (type_->protocol) {
      case Protocol::kOurs: ours_ = tensor_of(object).get(); break;
      case Protocol::kNumpy: open_numpy(use); break;
      case Protocol::kExchange: open_exchange(use); break;
      case Protocol::kDunder: open_dunder(); break;
      case Protocol::kCapsule: take(consume_capsule(object)); break;
      case Protocol::kOther: open_other(use, dtypes); break;
    }
  } catch (const nb::python_error& error) {
    explain(error, kBufferError, kNotShared);
  }
  if (is_copy_ && use == Use::kWrite) fail(kBufferError, "gives only a copy of itself to write to");
}

void Array::open_numpy(Use use) {
  tensor_.dl_tensor.shape = shape_.data();
  tensor_.dl_tensor.strides = strides_.data();
  const nb::handle array = stand_in_.is_valid() ? stand_in_ : object_;
  const numpy::Fit fit = numpy::describe(array.ptr(), tensor_);
  if (fit == numpy::Fit::kYes) return;
  if (fit == numpy::Fit::kNo) numpy::refuse(array.ptr());
  if (use == Use::kWrite) {
    fail(kBufferError, "is in the other byte order, or has strides that are not whole elements");
  }
  stand_in_ = as_plain_numpy(array);
  is_copy_ = true;
  open_numpy(Use::kWrite);
}

void Array::open_exchange(Use use) {
  const auto borrow = type_->exchange->dltensor_from_py_object_no_sync;
  // A borrowed tensor cannot say that it is read-only, which none of PyTorch's is.
  if (borrow == nullptr || (use == Use::kWrite && !type_->is_torch)) {
    export_managed();
  } else if (borrow(object_.ptr(), &tensor_.dl_tensor) != 0) {
    nb::raise_python_error();
  } else {
    // They are the object's own, and another thread may change them once the GIL is released.
    own_lists(tensor_.dl_tensor, shape_.data(), strides_.data());
  }
  if (type_->is_torch) torch::check(object_.ptr(), *type_, tensor_.dl_tensor);
}

void Array::export_managed() {
  od_tensor* exported = nullptr;
  if (type_->exchange->managed_tensor_from_py_object_no_sync(object_.ptr(), &exported) != 0) {
    nb::raise_python_error();
  }
  Managed managed;
  managed.versioned.reset(exported);
  take(std::move(managed));
}

void Array::open_dunder() {
  // The stream is known without the producer's help, or there is none.
  if (type_->has_streams && !type_->is_torch) {
    export_with(nb::int_(-1), {}, {});
    return;
  }
  const nb::object locate = nb::getattr(object_, "__dlpack_device__", nb::none());
  tensor_.dl_tensor.device = locate.is_none() ? kCpu : parse_pair(call(locate));
  waits_ = !is_host(tensor_.dl_tensor.device) && !type_->has_streams;
  if (waits_) return;
  export_with(is_host(tensor_.dl_tensor.device) ? nb::handle() : nb::int_(-1), {}, {});
  if (type_->is_torch) torch::check(object_.ptr(), *type_, tensor_.dl_tensor);
}

void Array::open_on(const od_stream& stream) {
  try {
    export_with(dlpack_stream_of(stream), {}, {});
  } catch (const nb::python_error& error) {
    explain(error, kBufferError, kNotShared);
  }
  ready_on_ = stream.handle;
}

void Array::open_as(DLDevice device, nb::handle copy) {
  try {
    export_with({}, pair_of(device), copy);
  } catch (const nb::python_error& error) {
    explain(error, kBufferError, text(kNotShared, " on ", name_of(device)));
  }
  if (!is_host(device)) ready_on_ = nullptr;
}

// An argument that is null is left out. A producer from before DLPack 1.0 knows only `stream`.
void Array::export_with(nb::handle stream, nb::handle device, nb::handle copy) {
  const nb::object method = object_.attr("__dlpack__");
  const nb::tuple none;
  nb::dict keywords;
  if (stream.is_valid() && !type_->waits_to_export) keywords["stream"] = stream;
  if (device.is_valid()) keywords["dl_device"] = device;
  if (copy.is_valid()) keywords["copy"] = copy;
  keywords["max_version"] = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION);
  PyObject* capsule = call_or_park(PyObject_Call, method.ptr(), none.ptr(), keywords.ptr());
  if (capsule == nullptr && !device.is_valid() && PyErr_ExceptionMatches(PyExc_TypeError) != 0) {
    PyErr_Clear();
    nb::del(keywords["max_version"]);
    capsule = call_or_park(PyObject_Call, method.ptr(), none.ptr(), keywords.ptr());
  }
  take(consume_capsule(checked(capsule)));
  waits_ = false;
}

void Array::take(Managed managed) {
  if (const od_tensor* tensor = managed.versioned.get()) {
    if (tensor->version.major != DLPACK_MAJOR_VERSION) {
      fail(kBufferError, "is of DLPack ", tensor->version.major, ".", tensor->version.minor,
           "; opdock reads DLPack ", DLPACK_MAJOR_VERSION, ".x");
    }
    tensor_.flags = tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY;
    is_copy_ = (tensor->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0;
  }
  tensor_.dl_tensor = managed.versioned ? managed.versioned->dl_tensor : managed.legacy->dl_tensor;
  if (type_->is_immutable) tensor_.flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  own_lists(tensor_.dl_tensor, shape_.data(), strides_.data());
  mend_strides(tensor_.dl_tensor);
  managed_ = std::move(managed);
}

void Array::open_bytes() {
  shape_[0] = PyBytes_Size(object_.ptr());
  strides_[0] = 1;
  tensor_.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  tensor_.dl_tensor = {PyBytes_AsString(object_.ptr()),
                       kCpu,
                       1,
                       dtype_of<uint8_t>(),
                       shape_.data(),
                       strides_.data(),
                       0};
}

void Array::open_other(Use use, od_dtypes dtypes) {
  if (PyBytes_CheckExact(object_.ptr()) != 0) {
    open_bytes();
    return;
  }
  if (nb::hasattr(object_, "__dlpack__")) {
    open_dunder();
    return;
  }
  nb::list names;
  for (const NamedDtype& known : kDtypes) {
    if ((dtypes & bit_of(known.dtype)) != 0) names.append(string_of(known.name));
  }
  nb::object converted;
  try {
    converted = as_numpy(object_, names);
  } catch (const nb::python_error& error) {
    explain(error, OD_ERROR_TYPE, text("is of type ", kind_of(object_), ", and is no array"));
  }
  if (converted.is_none()) {
    const bool is_path = nb::isinstance<nb::str>(object_) || nb::hasattr(object_, "__fspath__");
    fail(OD_ERROR_TYPE, "is of type ", kind_of(object_), "; expected an array",
         is_path && use == Use::kRead ? ", or for a file its bytes or its pathlib.Path" : "");
  }
  stand_in_ = converted[0];
  is_copy_ = nb::cast<bool>(converted[1]);
  if (is_copy_ && use == Use::kWrite) {
    fail(OD_ERROR_TYPE, "is of type ", kind_of(object_), "; expected an array to write to");
  }
  (void)ArrayType::of(stand_in_);  // which readies NumPy's API
  open_numpy(use);
}

std::optional<od_stream> Array::producer() const {
  if (is_ours() || is_host(device())) return {};
  if (ready_on_) return stream_on(device(), *ready_on_);
  if (type_->has_streams) return stream_on(device(), type_->current_stream(device()));
  return {};
}

od_tensor* Array::detach(uint64_t more_flags) {
  // The object alone would not do: PyTorch can give a tensor other memory.
  if (type_->protocol == Protocol::kExchange && !managed_.versioned) export_managed();
  auto detached = std::make_unique_for_overwrite<Detached>();
  od_tensor& tensor = detached->tensor = tensor_;
  own_lists(tensor.dl_tensor, detached->shape.data(), detached->strides.data());
  tensor.flags |= more_flags;
  tensor.manager_ctx = detached.get();
  tensor.deleter = Detached::end;
  const bool is_managed = managed_.versioned || managed_.legacy;
  detached->managed = std::move(managed_);
  if (!is_managed) detached->owner = Py_NewRef((stand_in_.is_valid() ? stand_in_ : object_).ptr());
  return &detached.release()->tensor;
}

void Array::import(const std::optional<od_stream>& producer) {
  if (is_ours()) return;
  const bool on_host = is_host(device());
  od_tensor* foreign = detach();
  od_tensor* tensor = nullptr;
  const auto run = [&] {
    return od_tensor_import(foreign, producer ? &*producer : nullptr, &tensor);
  };
  // A device's backend may have to start.
  if (const od_status status = on_host ? run() : without_gil(run); status != OD_OK) {
    constexpr std::string_view kSubject = "the tensor ";
    const std::string_view message = od_error_message();
    fail(status, message.starts_with(kSubject) ? text(message.substr(kSubject.size()))
                                               : text("cannot be used: ", message));
  }
  replace(Tensor(tensor));
}

void Array::replace(Tensor tensor) {
  imported_ = std::move(tensor);
  ours_ = imported_.get();
}

std::vector<od_tensor> rows_of(View dense) {
  od_tensor first = *dense.get();
  first.deleter = nullptr;
  --first.dl_tensor.ndim, ++first.dl_tensor.shape, ++first.dl_tensor.strides;
  std::vector<od_tensor> rows(dense.shape(0), first);
  // An offset costs the runtime a copy of each description, but `data` is not always an address.
  const bool is_address = is_host(dense.device()) || dense.device().device_type == kDLCUDA;
  const int64_t step = dense.size() > 0 ? dense.stride(0) * dense.item_size() : 0;
  int64_t offset = 0;
  for (od_tensor& row : rows) {
    if (is_address) {
      row.dl_tensor.data = static_cast<std::byte*>(row.dl_tensor.data) + offset;
    } else {
      row.dl_tensor.byte_offset += offset;
    }
    offset += step;
  }
  return rows;
}

}  // namespace od::py
