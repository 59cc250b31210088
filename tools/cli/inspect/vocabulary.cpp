#include "inspect/vocabulary.hpp"

#include <opdock/cpp/dtype.hpp>
#include <set>

namespace od::cli {
namespace {

struct NamedBit {
  uint64_t bit;
  const char* name;
};

Words names_of_bits(uint64_t bits, std::initializer_list<NamedBit> known) {
  Words names;
  for (const NamedBit& flag : known) {
    if ((bits & flag.bit) != 0) names.emplace_back(flag.name);
  }
  return names;
}

std::string attr_in_signature(const od_attr_desc& attr) {
  if (attr.default_text != nullptr) {
    return text(attr.name, "=", *attr.default_text != '\0' ? attr.default_text : "\"\"");
  }
  return text(attr.name, is_required(attr) ? "" : "?", "=<", type_of(attr), ">");
}

}  // namespace

std::string join(const Words& words, std::string_view separator) {
  std::string joined;
  for (size_t at = 0; at < words.size(); ++at) joined += text(at == 0 ? "" : separator, words[at]);
  return joined;
}

Words flags_of(const od_op_desc& op) {
  return names_of_bits(op.flags, {{OD_OP_RANDOM, "random"},
                                  {OD_OP_RETAINS, "retains"},
                                  {OD_OP_SERIAL, "serial"},
                                  {OD_OP_WHOLE_BATCH, "whole-batch"},
                                  {OD_OP_COSTLY, "costly"}});
}

Words flags_of(const od_arg_desc& arg) {
  return names_of_bits(arg.flags, {{OD_ARG_OPTIONAL, "optional"},
                                   {OD_ARG_VARIADIC, "variadic"},
                                   {OD_ARG_HOST, "host"},
                                   {OD_ARG_SETS_SHAPE, "sets-shape"},
                                   {OD_ARG_SHAPE_ONLY, "shape-only"},
                                   {OD_ARG_CROPS_INPUT, "crops-input"},
                                   {OD_ARG_CROPS_OUTPUT, "crops-output"},
                                   {OD_ARG_PER_BATCH, "per-batch"},
                                   {OD_ARG_UPDATES, "updates"}});
}

Words traits_of(const od_kernel_desc& kernel) {
  return names_of_bits(kernel.traits, {{OD_KERNEL_STRIDED, "strided"},
                                       {OD_KERNEL_BATCH, "batch"},
                                       {OD_KERNEL_IN_PLACE, "in-place"},
                                       {OD_KERNEL_CAPTURE, "capture"},
                                       {OD_KERNEL_MAKES_OUTPUTS, "makes-outputs"},
                                       {OD_KERNEL_FINISHES_OTHERS, "finishes-others"}});
}

Words choices_of(const od_attr_desc& attr) {
  const Items choices(attr.choices);
  return {choices.begin(), choices.end()};
}

Words dtypes_in(od_dtypes set) {
  Words names;
  for (const NamedDtype& known : kDtypes) {
    if ((set & bit_of(known.dtype)) != 0) names.emplace_back(known.name);
  }
  if ((set & OD_OTHER_DTYPE) != 0) names.emplace_back("other");
  return names;
}

std::string type_of(const od_attr_desc& attr) {
  switch (attr.type) {
    case OD_VALUE_BOOL: return "bool";
    case OD_VALUE_INT: return "int";
    case OD_VALUE_FLOAT: return "float";
    case OD_VALUE_STRING: return "string";
    case OD_VALUE_DTYPE: return "dtype";
    case OD_VALUE_INTS: return "ints";
    case OD_VALUE_FLOATS: return "floats";
    default: return text("type ", attr.type);
  }
}

// Asking the library would start the backend, which takes CUDA a second.
std::string device_of(const od_kernel_desc& kernel) {
  switch (kernel.device_type) {
    case kDLCPU: return "cpu";
    case kDLCUDA: return "cuda";
    case kDLVulkan: return "vulkan";
    default: return text("DLPack device type ", kernel.device_type);
  }
}

Words devices_of(const od_op_desc& op) {
  std::set<std::string> kinds;
  for (const od_kernel_desc* kernel : Items(op.kernels)) kinds.insert(device_of(*kernel));
  return {kinds.begin(), kinds.end()};
}

bool is_required(const od_attr_desc& attr) {
  return attr.default_text == nullptr && (attr.flags & OD_ATTR_OPTIONAL) == 0;
}

bool is_list(const od_attr_desc& attr) {
  return attr.type == OD_VALUE_INTS || attr.type == OD_VALUE_FLOATS;
}

std::string argument_list(Items<od_arg_desc> args) {
  Words names;
  for (const od_arg_desc* arg : args) {
    names.push_back(text(arg->name, (arg->flags & OD_ARG_OPTIONAL) != 0 ? "?" : "",
                         (arg->flags & OD_ARG_VARIADIC) != 0 ? "..." : ""));
  }
  return join(names);
}

std::string signature_of(const od_op_desc& op) {
  Words parameters;
  if (Items(op.inputs).size() != 0) parameters.push_back(argument_list(Items(op.inputs)));
  for (const od_attr_desc* attr : Items(op.attrs)) parameters.push_back(attr_in_signature(*attr));
  const std::string results = argument_list(Items(op.outputs));
  return text(op.name, "(", join(parameters), ")", results.empty() ? "" : " -> ", results);
}

}  // namespace od::cli
