#include "registry/descriptor.hpp"

#include <bit>
#include <opdock/cpp/dtype.hpp>
#include <set>

#include "device/devices.hpp"
#include "registry/attrs.hpp"
#include "registry/shape_formula.hpp"
#include "support/names.hpp"
#include "support/sized.hpp"

namespace od::rt {
namespace {

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) fail(OD_ERROR_PLUGIN, parts...);
}

bool has(uint64_t flags, uint64_t any) { return (flags & any) != 0; }

void check_name(std::string_view name, const char* what, std::set<std::string_view>& taken) {
  require(is_identifier(name), what, " is named '", name, "'; expected letters, digits and '_'");
  require(taken.insert(name).second, "the name '", name, "' is used twice");
}

void check_op_name(std::string_view name) {
  for (size_t begin = 0; begin <= name.size();) {
    const size_t end = std::min(name.find('.', begin), name.size());
    require(is_identifier(name.substr(begin, end - begin)),
            "its name must be words of letters, digits and '_', joined by dots");
    begin = end + 1;
  }
}

void check_like(const od_op_desc& op, const od_arg_desc& arg) {
  if (arg.like == nullptr) return;
  const Items inputs(op.inputs);
  const auto* const model = std::ranges::find_if(
      inputs, [&](const od_arg_desc* input) { return std::string_view(input->name) == arg.like; });
  require(model != inputs.end() && !has((*model)->flags, OD_ARG_OPTIONAL), "'", arg.name,
          "' is like '", arg.like, "', which is not a required input");
}

void check_output(const od_op_desc& op, const od_arg_desc& arg) {
  const std::string label = text("output '", arg.name, "'");
  require(!has(arg.flags, OD_ARG_SHAPE_ONLY | OD_ARG_SETS_SHAPE) &&
              (!has(arg.flags, OD_ARG_OPTIONAL) || has(arg.flags, OD_ARG_VARIADIC)),
          label, " has a flag that only inputs can have");
  const bool has_one_dtype =
      std::has_single_bit(arg.dtypes) && (arg.dtypes & (kFloat8Dtypes | (OD_OTHER_DTYPE - 1))) != 0;
  require(arg.like == nullptr || arg.dtypes == 0 || has_one_dtype, label,
          " is like an input, so it can have only one dtype");
  if (arg.shape != nullptr) {
    const bool has_call_dtype = std::ranges::any_of(Items(op.inputs), [](const od_arg_desc* input) {
      return input->dtypes == 0 && !has(input->flags, OD_ARG_OPTIONAL);
    });
    require(arg.like == nullptr, label, " has both `like` and `shape`");
    require(has_one_dtype || (arg.dtypes == 0 && has_call_dtype), label,
            " has a shape, so it needs one dtype, or an input that gives the call's");
    check_formula(op, arg.shape);
  }
  if (arg.length != nullptr) {
    const auto is_length = [&](const od_arg_desc* other) {
      return other != &arg && std::string_view(other->name) == arg.length &&
             other->length == nullptr;
    };
    require(std::ranges::any_of(Items(op.outputs), is_length), "the length of ", label, " is '",
            arg.length, "', which is not another output");
    require(std::ranges::none_of(
                Items(op.outputs),
                [](const od_arg_desc* other) { return has(other->flags, OD_ARG_PER_BATCH); }),
            label, " has a length, and one is per batch");
  }
  const bool updates = has(arg.flags, OD_ARG_UPDATES);
  require(!updates || (arg.like != nullptr && arg.dtypes == 0 && arg.length == nullptr &&
                       arg.flags == OD_ARG_UPDATES),
          label, " updates an input, so it has `like` and nothing else");
  for (const od_arg_desc* input : Items(op.inputs)) {
    require(!updates || input->flags == 0 || std::string_view(input->name) != arg.like, label,
            " updates an input that has flags");
  }
  for (const od_kernel_desc* kernel : Items(op.kernels)) {
    require(!has(arg.flags, OD_ARG_PER_BATCH) || has(kernel->traits, OD_KERNEL_BATCH), label,
            " is per batch, but kernel '", kernel->name, "' takes no batch");
    require(!has(kernel->traits, OD_KERNEL_MAKES_OUTPUTS) || (!updates && arg.length == nullptr),
            "kernel '", kernel->name, "' makes its outputs, but the runtime must make ", label);
  }
}

void check_args(const od_op_desc& op, bool outputs, std::set<std::string_view>& taken) {
  uint64_t before = 0;
  for (const od_arg_desc* arg : Items(outputs ? op.outputs : op.inputs)) {
    const uint64_t flags = arg->flags;
    check_name(arg->name, outputs ? "an output" : "an input", taken);
    check_like(op, *arg);
    require(!has(before, OD_ARG_VARIADIC), "'", arg->name, "' follows a variadic argument");
    require(!has(before, OD_ARG_OPTIONAL) || has(flags, OD_ARG_OPTIONAL), "the required '",
            arg->name, "' follows an optional input");
    require(!has(flags, OD_ARG_SETS_SHAPE) || has(flags, OD_ARG_HOST), "'", arg->name,
            "' sets the shape, but is not host-side");
    require(!has(flags, OD_ARG_SHAPE_ONLY) || !has(flags, OD_ARG_HOST), "'", arg->name,
            "' is both shape-only and host-side");
    const bool is_box = has(flags, OD_ARG_CROPS_INPUT | OD_ARG_CROPS_OUTPUT);
    require(!is_box || (!outputs && arg != op.inputs[0] && has(flags, OD_ARG_HOST) &&
                        has(flags, OD_ARG_OPTIONAL) && !has(flags, OD_ARG_VARIADIC)),
            "'", arg->name, "' crops, but is not an optional host-side input after the first");
    before = flags;
    if (outputs) check_output(op, *arg);
    require(
        outputs || (arg->shape == nullptr && arg->length == nullptr && !has(flags, OD_ARG_UPDATES)),
        "input '", arg->name, "' has what only outputs can have");
  }
}

void check_variable(const od_op_desc& op, const od_attr_desc& attr) {
  if (!has(attr.flags, OD_ATTR_VARIABLE)) {
    require(!has(attr.flags, OD_ATTR_ROWS), "attribute '", attr.name,
            "' has rows, but is not variable");
    return;
  }
  require(attr.type != OD_VALUE_STRING && attr.type != OD_VALUE_DTYPE, "attribute '", attr.name,
          "' is variable, but is not a bool, a number or a list");
  for (const od_arg_desc* input : Items(op.inputs)) {
    require(!has(input->flags, OD_ARG_VARIADIC), "attribute '", attr.name,
            "' is variable, which cannot follow the variadic input '", input->name, "'");
  }
}

void check_attr(const od_attr_desc& attr, std::set<std::string_view>& taken) {
  const std::string_view name = attr.name;
  check_name(name, "an attribute", taken);
  require(name != "out" && name != "stream" && name != "device" && name != "seed",
          "the attribute name '", name, "' is reserved");
  require(attr.type >= OD_VALUE_BOOL && attr.type <= OD_VALUE_FLOATS, "attribute '", name,
          "' has the unknown type ", attr.type);
  require(attr.choices[0] == nullptr || attr.type == OD_VALUE_STRING || attr.type == OD_VALUE_DTYPE,
          "attribute '", name, "' has choices, but is not a string or a dtype");
  require(attr.default_text == nullptr || !has(attr.flags, OD_ATTR_OPTIONAL), "attribute '", name,
          "' is optional and has a default");
  if (attr.default_text != nullptr) (void)Value::parse(attr, attr.default_text);
}

void check(const od_op_desc& op) {
  check_op_name(op.name);
  require(op.kernels[0] != nullptr, "it has no kernel");
  for (const od_kernel_desc* kernel : Items(op.kernels)) {
    require(kernel->device_type > 0, "a kernel has no device type");
    require(kernel->run != nullptr, "kernel '", kernel->name, "' has no run function");
    require(kernel->alignment <= 256 && (kernel->alignment & (kernel->alignment - 1)) == 0,
            "kernel '", kernel->name, "' has alignment ", kernel->alignment,
            "; expected a power of two up to 256");
  }
  std::set<std::string_view> outputs;
  std::set<std::string_view> parameters;
  check_args(op, false, parameters);
  check_args(op, true, outputs);
  for (const od_attr_desc* attr : Items(op.attrs)) {
    check_attr(*attr, parameters);
    check_variable(op, *attr);
  }
}

std::string kernel_name(const od_kernel_desc& kernel) {
  std::string name = device_type_name(kernel.device_type);
  if (kernel.name != nullptr) return text(name, " ", kernel.name);
  return std::has_single_bit(kernel.dtypes) ? text(name, " ", names_of(kernel.dtypes)) : name;
}

}  // namespace

Descriptor::Descriptor(const od_op_desc& original, std::string_view plugin_name) : desc_(original) {
  require(desc_.name != nullptr, "an operator has no name");
  const auto in_full = [&](std::string_view name) {
    return keep(name.find('.') == std::string_view::npos ? text(plugin_name, ".", name)
                                                         : text(name));
  };
  desc_.name = in_full(desc_.name);
  if (desc_.backward != nullptr) desc_.backward = in_full(desc_.backward);
  desc_.doc = keep_or_empty(desc_.doc);
  desc_.version = std::max(desc_.version, 1U);
  try {
    keep_lists();
    check(desc_);
  } catch (const Error& error) {
    fail(OD_ERROR_PLUGIN, "operator '", desc_.name, "' is malformed: ", error.what());
  }
}

void Descriptor::keep_lists() {
  const auto own_arg = [this](od_arg_desc& arg) {
    arg.name = keep_or_empty(arg.name);
    arg.doc = keep_or_empty(arg.doc);
    for (const char** field : {&arg.like, &arg.shape, &arg.length}) *field = keep_or_null(*field);
  };
  desc_.inputs = keep_structs(desc_.inputs, "od_arg_desc", own_arg);
  desc_.outputs = keep_structs(desc_.outputs, "od_arg_desc", own_arg);
  desc_.attrs = keep_structs(desc_.attrs, "od_attr_desc", [this](od_attr_desc& attr) {
    attr.name = keep_or_empty(attr.name);
    attr.doc = keep_or_empty(attr.doc);
    attr.default_text = keep_or_null(attr.default_text);
    attr.choices = keep_list(attr.choices, [this](const char* choice) { return keep(choice); });
  });
  desc_.kernels = keep_structs(desc_.kernels, "od_kernel_desc", [this](od_kernel_desc& kernel) {
    kernel.name = keep(kernel_name(kernel));
  });
  desc_.tolerances = keep_structs(desc_.tolerances, "od_tolerance", [](od_tolerance& /*own*/) {});
  desc_.examples = keep_structs(desc_.examples, "od_example_desc", [this](od_example_desc& call) {
    call.inputs = keep_or_empty(call.inputs);
    call.attrs = keep_or_empty(call.attrs);
  });
}

const char* Descriptor::keep(std::string_view text) {
  char* copy = std::pmr::polymorphic_allocator<char>(&memory_).allocate(text.size() + 1);
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

const char* Descriptor::keep_or_null(const char* text) {
  return text != nullptr ? keep(text) : nullptr;
}

const char* Descriptor::keep_or_empty(const char* text) {
  return text != nullptr ? keep(text) : "";
}

template <class Item, class Own>
const Item* const* Descriptor::keep_list(const Item* const* list, const Own& own) {
  const Items items(list);
  auto** copy = std::pmr::polymorphic_allocator<const Item*>(&memory_).allocate(items.size() + 1);
  *std::ranges::transform(items, copy, own).out = nullptr;
  return copy;
}

template <class Item, class Own>
const Item* const* Descriptor::keep_structs(const Item* const* list, const char* type,
                                            const Own& own) {
  return keep_list(list, [&](const Item* item) {
    auto* copy =
        std::pmr::polymorphic_allocator<>(&memory_).new_object<Item>(read_known(*item, type));
    own(*copy);
    return copy;
  });
}

}  // namespace od::rt
