#include "tensor.hpp"

#include "capsules.hpp"
#include "devices.hpp"
#include "errors.hpp"
#include "numpy.hpp"
#include "shapes.hpp"

namespace od::py {
namespace {

using namespace nb::literals;

constinit Lazy view_as("opdock._values", "view_as");
constinit Lazy read_spec("opdock._values", "spec_parts");
constinit Lazy describe("opdock._tensors", "describe");
constinit Lazy index("opdock._tensors", "index");
constinit Lazy array_interface("opdock._tensors", "array_interface");

DLDevice device_of(const TensorObject& self) { return home_of(self.tensor.device()); }

nb::object to(nb::pointer_and_handle<TensorObject> self, nb::handle device, nb::handle stream,
              bool copy) {
  const DLDevice target = parse_device(device);
  if (!copy && same(target, device_of(*self.p))) return nb::borrow(self.h);
  if (stream.is_none()) return object_of(copy_to(self.p->tensor, target));
  const od_stream on = GivenStream(stream).on(is_host(target) ? device_of(*self.p) : target);
  return object_of(copy_to(self.p->tensor, target, &on));
}

nb::object as_numpy(const TensorObject& self) {
  const bool copies = !is_host(self.tensor.device());
  const DLDataType dtype = self.tensor.dtype();
  if (bit_of(dtype) == OD_OTHER_DTYPE) {
    fail(OD_ERROR_TYPE, "NumPy has no dtype for ", name_of(dtype));
  }
  Tensor host = copies ? copy_to(self.tensor, kCpu) : self.tensor;
  if (numpy::can_hold(dtype)) return numpy::wrap(std::move(host), copies);
  auto* bits = rewrap<od_tensor>(std::move(host));
  bits->dl_tensor.dtype = {kDLUInt, dtype.bits, 1};
  return view_as(numpy::wrap(Tensor::import(bits), copies), string_of(name_of(dtype)));
}

nb::object as_array(const TensorObject& self, nb::handle dtype, nb::handle copy) {
  const bool is_remote = !is_host(self.tensor.device());
  if (is_remote && copy.is(Py_False)) {
    fail(OD_ERROR_VALUE, "a tensor on ", name_of(device_of(self)),
         " cannot be read without a copy");
  }
  const nb::object array = as_numpy(self);
  const bool converts = !dtype.is_none() && array.attr("dtype").not_equal(dtype);
  if (converts && copy.is(Py_False)) fail(OD_ERROR_VALUE, "another dtype needs a copy");
  if (converts) return call(array.attr("astype"), dtype);
  return copy.is(Py_True) && !is_remote ? call(array.attr("copy")) : array;
}

nb::object empty(nb::handle dims, nb::handle dtype, nb::handle device) {
  const Shape shape = shape_from(read_spec(dims, dtype));
  const DLDevice where = parse_device(device);
  const od_stream stream = ambient_or_default(where);
  od_tensor* made = nullptr;
  run_released(od_tensor_empty, &shape, &where, &stream, &made);
  return object_of(Tensor(made));
}

nb::object rebuild(const nb::bytes& data, nb::handle dims, nb::handle dtype, nb::handle device) {
  nb::object host = empty(dims, dtype, nb::str("cpu"));
  const Tensor& tensor = tensor_of(host);
  if (std::cmp_not_equal(tensor.bytes(), data.size()))
    fail(OD_ERROR_DATA, "the pickled tensor is damaged");
  std::copy_n(data.c_str(), data.size(), tensor.data<char>());
  const DLDevice where = parse_device(device);
  return is_host(where) ? host : object_of(copy_to(tensor, where));
}

nb::tuple reduce(const TensorObject& self) {
  const Tensor host = copy_to(self.tensor, kCpu);
  return nb::make_tuple(
      nb::module_::import_("opdock._values").attr("rebuild_tensor"),
      nb::make_tuple(nb::bytes(host.data(), host.bytes()), tuple_of(host.shape()),
                     string_of(name_of(host.dtype())), string_of(name_of(device_of(self)))));
}

// The arguments lie within the tensor, and count elements.
nb::object part_of(const TensorObject& self, nb::handle dims, nb::handle steps, int64_t offset) {
  std::vector<int64_t> shape = numbers_of<int64_t>(dims), strides = numbers_of<int64_t>(steps);
  const od_stream stream = ambient_or_default(device_of(self));
  const od_stream* const on = is_host(self.tensor.device()) ? nullptr : &stream;
  od_tensor* made = nullptr;
  run_released(od_tensor_export, self.tensor.get(), on, &made);
  auto* const part = rewrap<od_tensor>(Tensor(made));
  DLTensor& view = part->dl_tensor;
  view.ndim = static_cast<int32_t>(shape.size());
  view.shape = shape.data();
  view.strides = strides.data();
  if (view.device.device_type == kDLVulkan) {
    view.byte_offset += offset * self.tensor.item_size();
  } else {
    view.data = static_cast<std::byte*>(view.data) + offset * self.tensor.item_size();
  }
  run_released(od_tensor_import, part, on, &made);
  return object_of(Tensor(made));
}

}  // namespace

// Beyond a pool's cap, giving memory back waits for the device.
TensorObject::~TensorObject() {
  if (!tensor || is_host(tensor.device())) return;
  const WithoutGil released;
  lent = {};
  tensor = {};
}

Tensor copy_to(View tensor, DLDevice device, const od_stream* stream) {
  std::optional<od_stream> ambient = ambient_stream(device);
  if (!ambient) ambient = ambient_stream(tensor.device());
  if (stream == nullptr && ambient) stream = &*ambient;
  return without_gil([&] { return Tensor::copy_of(tensor, device, stream); });
}

void bind_tensor(nb::module_& module) {
  using Self = const TensorObject&;
  nb::class_<TensorObject> type(
      module, "Tensor", nb::is_final(), nb::is_weak_referenceable(),
      "An array on any device. It speaks DLPack, and knows the work that opdock has queued on it.");
  type.attr("__module__") = "opdock";
  type.def_prop_ro("shape", [](Self self) { return tuple_of(self.tensor.shape()); })
      .def_prop_ro(
          "strides", [](Self self) { return tuple_of(self.tensor.strides()); }, "In elements.")
      .def_prop_ro(
          "dtype", [](Self self) { return string_of(name_of(self.tensor.dtype())); },
          "Its name, such as 'uint8'.")
      .def_prop_ro(
          "device", [](Self self) { return string_of(name_of(device_of(self))); },
          "Its name, such as 'cuda:0'.")
      .def_prop_ro("ndim", [](Self self) { return self.tensor.rank(); })
      .def_prop_ro("size", [](Self self) { return self.tensor.size(); })
      .def_prop_ro("nbytes", [](Self self) { return self.tensor.bytes(); })
      .def_prop_ro("readonly", [](Self self) { return is_read_only(self.tensor); })
      .def(
          "data_ptr", [](Self self) { return reinterpret_cast<uintptr_t>(self.tensor.data()); },
          "The address of the first element.")
      .def("to", to, "device"_a, nb::kw_only(), "stream"_a = nb::none(), "copy"_a = false,
           "Returns the tensor on `device`: itself if it is there, and otherwise a compact copy.")
      .def("numpy", as_numpy,
           "Returns a NumPy view of a host tensor. Of a device's, waits for it and returns a copy.")
      .def("__array__", as_array, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__repr__", [](nb::handle self) { return describe(self); })
      .def(
          "__getitem__", [](nb::handle self, nb::handle key) { return index(self, key); },
          "key"_a.none())
      .def_prop_ro("__array_interface__", [](nb::handle self) { return array_interface(self); })
      .def(
          "tobytes", [](Self self) { return call(as_numpy(self).attr("tobytes")); },
          "The elements in row-major order.")
      .def(
          "tolist", [](Self self) { return call(as_numpy(self).attr("tolist")); },
          "The elements as nested lists.")
      .def("__int__", [](Self self) { return nb::int_(call(as_numpy(self).attr("item"))); })
      .def("__float__", [](Self self) { return nb::float_(call(as_numpy(self).attr("item"))); })
      .def("__len__",
           [](Self self) {
             if (self.tensor.rank() == 0) fail(OD_ERROR_TYPE, "a tensor of rank 0 has no length");
             return self.tensor.shape(0);
           })
      .def("__bool__", [](Self self) { return nb::bool_(as_numpy(self)); })
      .def("__reduce__", reduce);
  module.def("rebuild", rebuild);
  module.def("part_of", part_of);
  bind_dlpack(module, type);
  module.def("empty", empty, "shape"_a, "dtype"_a = "float32", "device"_a = "cpu",
             "Returns a compact Tensor whose elements are not set.");
}

}  // namespace od::py
