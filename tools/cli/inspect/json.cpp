#include "json.hpp"

#include "inspect/report.hpp"
#include "inspect/vocabulary.hpp"

namespace od::cli {
namespace {

Json text_or_null(const char* value) { return value != nullptr ? Json(value) : Json(); }
Json words_or_null(const Words& words) { return words.empty() ? Json() : Json(words); }

template <class Range, class Convert>
Json array_of(const Range& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json device_json(const od_device_info* device) {
  return {{"name", device->name},
          {"available", device->unavailable == nullptr},
          {"reason", text_or_null(device->unavailable)},
          {"description", device->description},
          {"memory_bytes", device->memory_bytes}};
}

Json argument_json(const od_arg_desc* arg) {
  return {{"name", arg->name},
          {"doc", arg->doc},
          {"dtypes", words_or_null(dtypes_in(arg->dtypes))},
          {"like", text_or_null(arg->like)},
          {"shape", text_or_null(arg->shape)},
          {"length", text_or_null(arg->length)},
          {"flags", flags_of(*arg)}};
}

Json attr_json(const od_attr_desc* attr) {
  const bool has_range = (attr->flags & OD_ATTR_RANGE) != 0;
  const Json most = attr->max_count != 0 ? Json(attr->max_count) : Json();
  return {{"name", attr->name},
          {"doc", attr->doc},
          {"type", type_of(*attr)},
          {"required", is_required(*attr)},
          {"variable", (attr->flags & OD_ATTR_VARIABLE) != 0},
          {"default", text_or_null(attr->default_text)},
          {"choices", words_or_null(choices_of(*attr))},
          {"range", has_range ? Json::array({attr->minimum, attr->maximum}) : Json()},
          {"count", is_list(*attr) ? Json::array({attr->min_count, most}) : Json()}};
}

Json kernel_json(const od_kernel_desc* kernel) {
  return {{"name", kernel->name},
          {"device", device_of(*kernel)},
          {"dtypes", words_or_null(dtypes_in(kernel->dtypes))},
          {"traits", traits_of(*kernel)},
          {"alignment", kernel->alignment},
          {"may_decline", kernel->supports != nullptr}};
}

Json example_json(const od_example_desc* example) {
  return {{"inputs", example->inputs}, {"attrs", example->attrs}};
}

Json tolerance_json(const od_tolerance* tolerance) {
  return {{"dtypes", dtypes_in(tolerance->dtypes)},
          {"absolute", tolerance->absolute},
          {"relative", tolerance->relative}};
}

Json op_json(const Operator& op) {
  const od_op_desc& desc = op.desc();
  return {{"name", desc.name},
          {"version", desc.version},
          {"plugin", op.plugin().name},
          {"doc", desc.doc},
          {"signature", signature_of(desc)},
          {"flags", flags_of(desc)},
          {"devices", devices_of(desc)},
          {"inputs", array_of(Items(desc.inputs), argument_json)},
          {"outputs", array_of(Items(desc.outputs), argument_json)},
          {"attributes", array_of(Items(desc.attrs), attr_json)},
          {"kernels", array_of(Items(desc.kernels), kernel_json)},
          {"tolerance",
           {{"absolute", desc.absolute_tolerance},
            {"relative", desc.relative_tolerance},
            {"integer", desc.integer_tolerance}}},
          {"tolerances", array_of(Items(desc.tolerances), tolerance_json)},
          {"backward", text_or_null(desc.backward)},
          {"examples", array_of(Items(desc.examples), example_json)}};
}

Json plugin_json(const PluginContents& plugin) {
  const od_plugin_info& info = *plugin.info;
  return {{"name", info.name},
          {"version", info.version},
          {"doc", info.doc},
          {"path", info.path},
          {"abi", text(info.abi_major, ".", info.abi_minor)},
          {"operators", array_of(plugin.operators, op_json)}};
}

std::string devices_text(std::span<const od_device_info* const> devices) {
  return dump(array_of(devices, device_json));
}
std::string list_text(std::span<const PluginContents> plugins) {
  return dump(array_of(plugins, plugin_json));
}
std::string plugin_text(const PluginContents& plugin) { return dump(plugin_json(plugin)); }
std::string op_text(const Operator& op) { return dump(op_json(op)); }

}  // namespace

const Report kJsonReport{devices_text, list_text, plugin_text, op_text};

}  // namespace od::cli
