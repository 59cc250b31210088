// Registers a Python function with the Python plugin.
#include <deque>

#include "callback_arrays.hpp"
#include "devices.hpp"
#include "errors.hpp"
#include "operators.hpp"

namespace od::py {
namespace {

// Descriptors of one kind, and the list of pointers to them.
template <class Desc>
class List {
 public:
  Desc& add() { return items_.emplace_back(sized<Desc>()); }

  const Desc* const* finish() {
    for (const Desc& item : items_) pointers_.push_back(&item);
    pointers_.push_back(nullptr);
    return pointers_.data();
  }

 private:
  std::deque<Desc> items_;
  std::vector<const Desc*> pointers_;
};

const char* c_string(nb::handle string) { return py::c_string(string, "python_op: text"); }

const char* needs_forward_strides(const od_call* call) {
  for (const View input : std::span(call->inputs, call->num_inputs * call->batch_size)) {
    if (input && std::ranges::any_of(input.strides(), [](int64_t stride) { return stride < 0; })) {
      return "PyTorch has no negative strides";
    }
  }
  return nullptr;
}

od_plugin* plugin_at(uintptr_t address) { return reinterpret_cast<od_plugin*>(address); }

// `spec` is an opdock._callbacks.Definition.
Handle add_python_op(uintptr_t owner, nb::handle spec) {
  List<od_arg_desc> inputs;
  for (const nb::handle input : spec.attr("inputs")) {
    od_arg_desc& desc = inputs.add();
    desc.name = c_string(input.attr("name"));
    desc.dtypes = OD_ANY_DTYPE;
    desc.flags = (nb::cast<bool>(input.attr("optional")) ? OD_ARG_OPTIONAL : 0) |
                 (nb::cast<bool>(input.attr("variadic")) ? OD_ARG_VARIADIC : 0);
  }
  List<od_arg_desc> outputs;
  for (const nb::handle name : spec.attr("outputs")) outputs.add().name = c_string(name);
  List<od_attr_desc> attrs;
  for (const nb::handle attr : spec.attr("attributes")) {
    od_attr_desc& desc = attrs.add();
    desc.name = c_string(attr[0]);
    desc.type = nb::cast<int32_t>(attr[1]);
    desc.default_text = c_string(attr[2]);
    desc.flags =
        (nb::cast<bool>(attr[3]) ? OD_ATTR_OPTIONAL : 0) |
        (nb::cast<nb::set>(spec.attr("variable")).contains(attr[0]) ? OD_ATTR_VARIABLE : 0);
  }
  List<od_kernel_desc> kernels;
  for (const nb::handle kernel : spec.attr("kernels")) {
    od_kernel_desc& desc = kernels.add();
    desc.name = "python";
    desc.device_type = nb::cast<int32_t>(kernel[0]);
    desc.traits = nb::cast<bool>(kernel[1]) ? OD_KERNEL_STRIDED : 0;
    if (nb::cast<bool>(kernel[2])) desc.supports = needs_forward_strides;
  }

  auto desc = sized<od_op_desc>();
  desc.name = c_string(spec.attr("name"));
  desc.doc = c_string(spec.attr("doc"));
  desc.flags = (nb::cast<bool>(spec.attr("is_listed")) ? 0 : OD_OP_UNLISTED) |
               (nb::cast<bool>(spec.attr("is_concurrent")) ? OD_OP_COSTLY : OD_OP_SERIAL) |
               (nb::cast<bool>(spec.attr("takes_batch")) ? OD_OP_WHOLE_BATCH : 0);
  desc.inputs = inputs.finish();
  desc.outputs = outputs.finish();
  desc.attrs = attrs.finish();
  desc.kernels = kernels.finish();
  const nb::object shapes = spec.attr("shapes");
  const python::Definition definition{nb::getattr(spec, "function").ptr(),
                                      shapes.is_none() ? nullptr : shapes.ptr(),
                                      nb::getattr(spec, "defaults").ptr(),
                                      nb::getattr(spec, "enter").ptr(),
                                      &kCallbackArrays,
                                      nb::cast<bool>(spec.attr("takes_batch")),
                                      nb::cast<bool>(spec.attr("takes_seed")),
                                      nb::cast<bool>(spec.attr("synchronizes"))};
  od_op* added = nullptr;
  const od_status status = python_plugin().add_op(plugin_at(owner), &desc, &definition, &added);
  // The descriptor is the caller's arguments, so a fault in it is no plugin's.
  if (status != OD_OK)
    fail(status == OD_ERROR_PLUGIN ? OD_ERROR_VALUE : status, od_error_message());
  return Handle(Operator(added));
}

}  // namespace

void bind_callbacks(nb::module_& module) {
  module.def("add_python_op", add_python_op);
  module.def("remove_python_op", [](uintptr_t owner, const char* name) {
    check_status(python_plugin().remove_op(plugin_at(owner), name));
  });
}

}  // namespace od::py
