#include "array_types.hpp"

#include <unordered_map>

#include "devices.hpp"
#include "numpy.hpp"
#include "tensor.hpp"
#include "torch.hpp"

namespace od::py {
namespace {

constinit Lazy framework_of("opdock._frameworks", "framework_of");

// The type's table for our major version of DLPack, if it has one.
const DLPackExchangeAPI* exchange_api_of(nb::handle type) {
  constexpr const char* kName = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), kName) == 0) return nullptr;
  auto* header = static_cast<DLPackExchangeAPIHeader*>(PyCapsule_GetPointer(capsule.ptr(), kName));
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION) {
    header = header->prev_api;
  }
  return reinterpret_cast<const DLPackExchangeAPI*>(header);
}

ArrayType examine(PyTypeObject* type) {
  const nb::handle object(reinterpret_cast<PyObject*>(type));
  ArrayType found{type};
  if (object.is(nb::type<TensorObject>())) {
    found.protocol = Protocol::kOurs;
    return found;
  }
  found.exchange = exchange_api_of(object);
  if (numpy::is_array_type(type)) {
    found.protocol = Protocol::kNumpy;
    found.lends = true;
  } else if (found.exchange != nullptr) {
    found.protocol = Protocol::kExchange;
    found.has_streams = true;
  } else if (nb::hasattr(object, "__dlpack__")) {
    found.protocol = Protocol::kDunder;
  } else if (type == &PyCapsule_Type) {
    found.protocol = Protocol::kCapsule;
  }
  nb::object framework = framework_of(object);
  if (framework.is_none()) return found;
  const nb::object name = framework.attr("name");
  found.is_numpy = text_of(name) == "numpy";
  found.is_torch = text_of(name) == "torch";
  if (found.is_torch) {
    found.requires_grad = torch::find_requires_grad(type);
    found.note_writes = nb::getattr(framework, "note_writes").release();
  }
  if (found.is_torch && found.exchange != nullptr) {
    found.lends = found.exchange->dltensor_from_py_object_no_sync != nullptr;
  }
  found.is_immutable = nb::cast<bool>(framework.attr("is_immutable"));
  found.waits_to_export = nb::cast<bool>(framework.attr("waits_to_export"));
  found.has_cuda = nb::cast<bool>(framework.attr("has_cuda"));
  found.has_streams = found.has_streams || nb::cast<bool>(framework.attr("has_streams"));
  found.framework = framework.release();
  return found;
}

}  // namespace

// A type is kept alive, so that no other can take its address.
const ArrayType& ArrayType::look_up(PyTypeObject* type) {
  static auto* const known = new std::unordered_map<PyTypeObject*, ArrayType>;
  auto entry = known->find(type);
  if (entry == known->end()) {
    entry = known->emplace(type, examine(type)).first;
    Py_INCREF(type);
  }
  recent = &entry->second;
  return entry->second;
}

void* ArrayType::current_stream(DLDevice device) const {
  device = home_of(device);
  if (exchange == nullptr) {
    const nb::object handle = call(framework.attr("current_stream"), nb::int_(device.device_id));
    return GivenStream(handle).handle;
  }
  void* handle = nullptr;
  if (exchange->current_work_stream(device.device_type, device.device_id, &handle) != 0) {
    nb::raise_python_error();
  }
  return handle;
}

}  // namespace od::py
