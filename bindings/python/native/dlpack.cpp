// opdock.Tensor as DLPack's producer and consumer.
#include "array.hpp"
#include "errors.hpp"
#include "tensor.hpp"

namespace od::py {
namespace {

using namespace nb::literals;

constexpr const char* kReadOnly =
    "the tensor is read-only, which only DLPack 1.0 can say; pass max_version, or copy=True";

// Null for no preference.
std::optional<bool> parse_copy(nb::handle copy) {
  if (copy.is_none()) return {};
  if (!PyBool_Check(copy.ptr())) fail(OD_ERROR_TYPE, "copy must be True, False or None");
  return copy.is(Py_True);
}

// Null where the consumer orders its work itself.
std::optional<od_stream> consumer_of(nb::handle stream, DLDevice device) {
  if (!stream.is_none() && !PyLong_Check(stream.ptr())) {
    fail(OD_ERROR_TYPE, "stream is of type ", kind_of(stream), "; expected an integer or None");
  }
  if (stream.is_none()) return stream_on(device, nullptr);
  if (stream.equal(nb::int_(-1))) return {};
  if (is_host(device)) fail(OD_ERROR_VALUE, "stream must be None for a tensor on the CPU");
  // The protocol does not say how long the stream lasts.
  return stream_on(device, GivenStream(stream).handle, OD_STREAM_TRANSIENT);
}

Tensor export_to(const Tensor& tensor, const std::optional<od_stream>& consumer) {
  return consumer ? Tensor(tensor.export_to(&*consumer)) : tensor;
}

bool takes_versioned(nb::handle max_version) {
  if (max_version.is_none()) return false;
  int64_t major = 0;
  if (!PyTuple_Check(max_version.ptr()) || nb::len(max_version) != 2 ||
      !nb::try_cast(max_version[0], major)) {
    fail(OD_ERROR_TYPE, "max_version must be a tuple of two integers, or None");
  }
  return major >= DLPACK_MAJOR_VERSION;
}

nb::object dlpack(const TensorObject& self, nb::handle stream, nb::handle max_version,
                  nb::handle dl_device, nb::handle copy) {
  const DLDevice here = self.tensor.device();
  const DLDevice wanted = dl_device.is_none() ? here : parse_pair(dl_device);
  const bool moves = !same(wanted, here) && !same(wanted, home_of(here));
  const bool copies = parse_copy(copy).value_or(moves);
  if (moves && !copies) fail(kBufferError, "the tensor is not on dl_device, and copy is False");
  if (moves &&
      (!same(wanted, home_of(wanted)) || !without_gil([&] { return has_backend(wanted); }))) {
    fail(kBufferError, "opdock cannot copy to the DLPack device (",
         static_cast<int>(wanted.device_type), ", ", wanted.device_id, ")");
  }
  const bool is_versioned = takes_versioned(max_version);
  if (!is_versioned && !copies && is_read_only(self.tensor)) fail(kBufferError, kReadOnly);
  // A consumer that asks for the host may still name a stream of the tensor's own device.
  const bool is_download = is_host(wanted) && !is_host(here);
  const std::optional<od_stream> consumer = consumer_of(is_download ? nb::none() : stream, wanted);

  const od_stream* on = consumer && !is_host(wanted) ? &*consumer : nullptr;
  Tensor exported =
      export_to(copies ? copy_to(self.tensor, home_of(wanted), on) : self.tensor, consumer);
  // Pinned and managed memory may be asked for as the CPU's and the GPU's.
  const DLDevice label = copies ? home_of(wanted) : wanted;
  if (!is_versioned) {
    auto* legacy = rewrap<DLManagedTensor>(std::move(exported));
    legacy->dl_tensor.device = label;
    return capsule_of(legacy);
  }
  if (!copies && same(label, here)) return capsule_of(exported.release());
  auto* flagged = rewrap<od_tensor>(std::move(exported));
  flagged->dl_tensor.device = label;
  if (copies) flagged->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return capsule_of(flagged);
}

// Opens an array of a device that we have, or asks its producer for a copy on one.
void open_for_import(Array& array, const std::optional<DLDevice>& target, nb::handle copy,
                     nb::handle stream) {
  const DLDevice device = array.device();
  if (target && !without_gil([&] { return has_backend(device); })) {
    array.open_as(*target, copy);
  } else {
    array.open_on(stream.is_none() ? ambient_or_default(device) : GivenStream(stream).on(device));
  }
}

nb::object from_dlpack(nb::handle source, nb::handle device, nb::handle copy, nb::handle stream) {
  const std::optional<bool> copies = parse_copy(copy);
  std::optional<DLDevice> target;
  if (!device.is_none()) target = parse_device(device);
  Array array;
  try {
    array.open(source, Array::Use::kRead);
    if (array.waits()) open_for_import(array, target, copy, stream);
    std::optional<od_stream> producer = array.producer();
    if (!producer && !stream.is_none()) producer = GivenStream(stream).on(array.device());
    array.import(producer);
  } catch (const Error& error) {
    fail(error.code(), "from_dlpack: the array ", error.what());
  }
  const bool moves = target && !same(*target, array.device());
  if (copies == false && (moves || array.is_copy())) {
    fail(kBufferError, "from_dlpack: the array needs a copy, and copy is False");
  }
  if (!moves && (copies != true || array.is_copy())) {
    od_tensor* shared = nullptr;
    check(od_tensor_share(array.get(), &shared));
    return object_of(Tensor(shared));
  }
  const DLDevice to = target.value_or(array.device());
  if (stream.is_none()) return object_of(copy_to(array.get(), to));
  const od_stream on = GivenStream(stream).on(is_host(to) ? array.device() : to);
  return object_of(copy_to(array.get(), to, &on));
}

}  // namespace

void bind_dlpack(nb::module_& module, nb::class_<TensorObject>& type) {
  type.def("__dlpack__", dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  type.def("__dlpack_device__",
           [](const TensorObject& self) { return pair_of(self.tensor.device()); });
  type.attr("__dlpack_c_exchange_api__") = exchange_api();
  module.def("from_dlpack", from_dlpack, "x"_a.none(), nb::kw_only(), "device"_a = nb::none(),
             "copy"_a = nb::none(), "stream"_a = nb::none(),
             "Returns a Tensor over the memory of any array or DLPack capsule.\n\n"
             "With `device` or `copy=True` it is a copy; `copy=False` refuses to make one. "
             "`stream` is for the copy, and is where a bare capsule's memory is ready.");
}

}  // namespace od::py
