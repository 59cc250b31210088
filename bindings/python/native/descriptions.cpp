#include "descriptions.hpp"

namespace od::py {
namespace {

template <class Item, class Describe>
nb::object tuple_of_each(const Item* const* list, const Describe& describe_item) {
  nb::list all;
  for (const Item* item : Items(list)) all.append(describe_item(*item));
  return nb::tuple(all);
}

nb::object dtype_names(od_dtypes set) {
  nb::list names;
  for (const NamedDtype& known : kDtypes) {
    const bool is_any = (set & OD_ANY_DTYPE) == OD_ANY_DTYPE;
    if (!is_any && (set & bit_of(known.dtype)) != 0) names.append(string_of(known.name));
  }
  return nb::tuple(names);
}

nb::object describe_argument(const od_arg_desc& arg) {
  const auto is = [&](uint64_t flag) { return (arg.flags & flag) != 0; };
  return nb::make_tuple(string_of(arg.name), string_of(arg.doc), dtype_names(arg.dtypes),
                        is(OD_ARG_OPTIONAL), is(OD_ARG_VARIADIC), is(OD_ARG_HOST),
                        is(OD_ARG_PER_BATCH), is(OD_ARG_SETS_SHAPE), is(OD_ARG_SHAPE_ONLY),
                        string_or_none(arg.like), string_or_none(arg.shape),
                        string_or_none(arg.length), is(OD_ARG_UPDATES));
}

nb::object describe_attribute(const od_attr_desc& attr) {
  nb::list choices;
  for (const char* choice : Items(attr.choices)) choices.append(string_of(choice));
  const bool is_required = attr.default_text == nullptr && (attr.flags & OD_ATTR_OPTIONAL) == 0;
  const nb::object range = (attr.flags & OD_ATTR_RANGE) != 0
                               ? nb::object(nb::make_tuple(attr.minimum, attr.maximum))
                               : nb::none();
  return nb::make_tuple(string_of(attr.name), string_of(attr.doc), attr.type, is_required,
                        string_or_none(attr.default_text), nb::tuple(choices), range,
                        (attr.flags & OD_ATTR_VARIABLE) != 0);
}

nb::object describe_kernel(const od_kernel_desc& kernel) {
  return nb::make_tuple(string_of(kernel.name), dtype_names(kernel.dtypes),
                        (kernel.traits & OD_KERNEL_CAPTURE) != 0);
}

nb::object device_name(DLDevice device) { return string_of(name_of(device)); }

}  // namespace

nb::object describe(const od_plugin_info& plugin) {
  return nb::make_tuple(string_of(plugin.name), string_of(plugin.version), string_of(plugin.doc),
                        path_of(plugin.path));
}

nb::object describe(const od_op_desc& op) {
  const bool has_shape_rule =
      op.shapes != nullptr || std::ranges::all_of(Items(op.outputs), [](const od_arg_desc* output) {
        return output->like != nullptr || output->shape != nullptr;
      });
  return nb::make_tuple(
      string_of(op.name), op.version, string_of(op.doc), (op.flags & OD_OP_RANDOM) != 0,
      has_shape_rule, tuple_of_each(op.inputs, describe_argument),
      tuple_of_each(op.outputs, describe_argument), tuple_of_each(op.attrs, describe_attribute),
      tuple_of_each(op.kernels, describe_kernel), string_or_none(op.backward));
}

nb::object describe(const od_explanation& explanation) {
  const auto describe_choice = [](const od_kernel_choice& choice) {
    return nb::make_tuple(string_of(choice.kernel), string_or_none(choice.refusal));
  };
  const auto describe_copy = [](const od_copy_note& copy) {
    return nb::make_tuple(string_of(copy.argument), string_of(copy.reason), device_name(copy.from),
                          device_name(copy.to), copy.bytes);
  };
  return nb::make_tuple(device_name(explanation.device), device_name(explanation.kernel_device),
                        string_or_none(explanation.kernel), explanation.kernel_calls,
                        explanation.is_fallback != 0, explanation.bytes_copied,
                        explanation.is_complete != 0,
                        tuple_of_each(explanation.choices, describe_choice),
                        tuple_of_each(explanation.copies, describe_copy));
}

nb::object describe(const od_graph_plan& plan) {
  const auto describe_step = [](const od_graph_step& step) {
    const bool is_transfer = step.kind == OD_STEP_TRANSFER;
    return nb::make_tuple(
        std::array{"node", "transfer", "shapes", "switch"}.at(step.kind - OD_STEP_NODE),
        is_transfer ? nb::none() : nb::cast(step.node), string_of(step.name),
        device_name(step.device), is_transfer ? device_name(step.from) : nb::none(),
        step.is_fallback != 0, string_of(step.reason));
  };
  return nb::make_tuple(device_name(plan.device), tuple_of_each(plan.steps, describe_step),
                        string_of(plan.text));
}

}  // namespace od::py
