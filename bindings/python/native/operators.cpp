#include "operators.hpp"

#include "attributes.hpp"
#include "descriptions.hpp"
#include "devices.hpp"
#include "direct.hpp"
#include "errors.hpp"
#include "shapes.hpp"

namespace od::py {
namespace {

constexpr size_t kMostRecent = 64;

PyObject* out_name = nullptr;  // interned, as the keywords of a call in source code are

constinit Lazy holds_constant("opdock._variables", "is_constant");
constinit Lazy sample_values("opdock._variables", "sample_values");

bool is_constant(const od_attr_desc& attr, PyObject* value) {
  return PyFloat_Check(value) || PyLong_Check(value) ||
         nb::cast<bool>(holds_constant(nb::handle(value), nb::bool_(Schema::is_list(attr))));
}

Handle find(const nb::str& name) {
  const std::string wanted(text_of(name));
  if (wanted.find('\0') != std::string::npos) {
    fail(OD_ERROR_NOT_FOUND, "no operator's name has a zero byte");
  }
  od_op* found = nullptr;
  const od_status status = without_gil([&] { return od_op_find(wanted.c_str(), &found); });
  Operator op(found);
  check_status(status);
  return Handle(std::move(op));
}

nb::list names_and_plugins() {
  nb::list all;
  for (const Operator& op : without_gil(operators)) {
    all.append(nb::make_tuple(string_of(op.desc().name), string_of(op.plugin().name)));
  }
  check_status(OD_OK);
  return all;
}

od_prepared* prepared_of(const Handle& self) {
  return self.ready() != nullptr ? self.ready()->prepared.get() : nullptr;
}

nb::dict attributes_of(const Handle& self) {
  nb::dict all;
  for (const od_value* value : Items(od_prepared_attrs(prepared_of(self))))
    all[value->name] = object_of(*value);
  return all;
}

nb::object explain_call(Handle& self, const nb::tuple& inputs, const nb::dict& keywords) {
  std::vector<PyObject*> arguments;
  for (const nb::handle input : inputs) arguments.push_back(input.ptr());
  for (const auto [name, value] : keywords) arguments.push_back(value.ptr());
  const nb::tuple names(keywords.keys());
  return self.call(arguments.data(), inputs.size(), names.ptr(), true);
}

}  // namespace

void Handle::refuse(const Error& error) const {
  throw Error(error.code(), text(schema_.desc.name, ": ", error.what()), error.sample());
}

nb::object Handle::call(PyObject* const* arguments, size_t count, PyObject* names, bool explains) {
  const bool is_plain = ready_ && !explains && names != nullptr && PyTuple_GET_SIZE(names) == 1 &&
                        PyTuple_GET_ITEM(names, 0) == out_name;
  if (is_plain && run_direct(ready_->prepared.get(), ready_->device, schema_, {arguments, count},
                             arguments[count])) {
    return nb::borrow(arguments[count]);
  }
  try {
    return call_with_keywords({.inputs = {arguments, count}, .explains = explains},
                              arguments + count, names);
  } catch (const Error& error) {
    refuse(error);
  }
}

nb::object Handle::call_with_keywords(Request request, PyObject* const* values, PyObject* names) {
  PyObject* device = nullptr;
  Attributes attributes;
  std::vector<PyObject*> inputs;
  std::vector<nb::object> converted;
  if (request.inputs.size() > schema_.declared_inputs() && Items(schema_.desc.attrs).size() > 0 &&
      !Schema::is_variadic(schema_.inputs)) {
    fail(OD_ERROR_TYPE, "got ", request.inputs.size(), " inputs; expected at most ",
         schema_.declared_inputs(), ", and attributes by name");
  }
  for (Py_ssize_t at = 0; names != nullptr && at < PyTuple_GET_SIZE(names); ++at) {
    const std::string_view name = text_of(PyTuple_GET_ITEM(names, at));
    PyObject** option = name == "out"      ? &request.out
                        : name == "stream" ? &request.stream
                        : name == "seed"   ? &request.seed
                        : name == "device" ? &device
                                           : nullptr;
    if (option != nullptr) {
      *option = values[at];
      continue;
    }
    const auto is_named = [name](const od_arg_desc* input) {
      return name == input->name && (input->flags & OD_ARG_VARIADIC) == 0;
    };
    const size_t index = std::ranges::find_if(schema_.inputs, is_named) - schema_.inputs.begin();
    const od_attr_desc* variable = schema_.variable_at(index);
    PyObject* value = values[at];
    if (variable != nullptr && value != Py_None && (ready_ || !is_constant(*variable, value))) {
      value =
          converted.emplace_back(sample_values(nb::handle(value), nb::str(variable->name))).ptr();
    } else if (variable != nullptr && ready_) {
      continue;
    } else if (index >= schema_.declared_inputs()) {
      if (ready_) fail(OD_ERROR_TYPE, "got '", name, "', but prepare has fixed the attributes");
      attributes.add(name, values[at]);
      continue;
    }
    if (inputs.empty()) inputs.assign(request.inputs.begin(), request.inputs.end());
    inputs.resize(std::max(inputs.size(), index + 1));
    if (inputs[index] != nullptr) fail(OD_ERROR_TYPE, "input '", name, "' is given twice");
    inputs[index] = value;
  }
  if (!inputs.empty()) request.inputs = inputs;
  if (!ready_) {
    const std::shared_ptr<const Ready> ready = prepare(attributes, device);
    return run(ready->prepared.get(), ready->device, schema_, request);
  }
  if (device != nullptr && device != Py_None) {
    fail(OD_ERROR_TYPE, "got 'device', but prepare has fixed the device");
  }
  return run(ready_->prepared.get(), ready_->device, schema_, request);
}

std::shared_ptr<const Ready> Handle::prepare(const Attributes& attributes, PyObject* device) {
  std::optional<DLDevice> where;
  std::string key = attributes.key();
  if (device != nullptr && device != Py_None) {
    where = parse_device(device);
    key += text(static_cast<int>(where->device_type), ":", where->device_id);
  }
  if (const auto found = recent_.find(key); found != recent_.end()) return found->second;

  auto ready = std::make_shared<Ready>();
  ready->device = where;
  const std::vector<const od_value*> values = attributes.list();
  od_prepared* prepared = nullptr;
  const od_status status = without_gil([&] {
    return od_prepare_values(op_.get(), values.data(), static_cast<int32_t>(values.size()),
                             where ? &*where : nullptr, &prepared);
  });
  ready->prepared.reset(prepared);
  check_status(status);
  // A plugin's code runs as they end, and may come back here.
  decltype(recent_) ended;
  if (recent_.size() >= kMostRecent) ended.swap(recent_);
  recent_.emplace(std::move(key), ready);
  return ready;
}

Handle Handle::prepare(const nb::dict& keywords) {
  try {
    Attributes attributes;
    PyObject* device = nullptr;
    for (const auto [name, value] : keywords) {
      if (text_of(name) == "device") {
        device = value.ptr();
      } else {
        attributes.add(text_of(name), value);
      }
    }
    return Handle(Operator::share(op_.get()), prepare(attributes, device));
  } catch (const Error& error) {
    refuse(error);
  }
}

void bind_operators(nb::module_& module) {
  out_name = checked(PyUnicode_InternFromString("out")).release().ptr();
  using Self = const Handle&;
  nb::class_<Handle>(module, "Handle")
      .def("identity", [](Self self) { return reinterpret_cast<uintptr_t>(self.op().get()); })
      .def("address", [](Self self) { return reinterpret_cast<uintptr_t>(prepared_of(self)); })
      .def("infer",
           [](Self self, const nb::list& inputs, int64_t samples, int32_t outputs) {
             return infer(prepared_of(self), inputs, samples, outputs);
           })
      .def("describe", [](Self self) { return describe(self.op().desc()); })
      .def("plugin", [](Self self) { return describe(self.op().plugin()); })
      .def("attributes", attributes_of)
      .def("device",
           [](Self self) {
             const bool is_fixed = self.ready() != nullptr && self.ready()->device;
             return is_fixed ? string_of(name_of(*self.ready()->device)) : nb::none();
           })
      .def("prepare", [](Handle& self, const nb::dict& keywords) { return self.prepare(keywords); })
      .def("explain", explain_call);
  module.def("find", find);
  module.def("operators", names_and_plugins);
}

}  // namespace od::py
