// Describes an operator in C++. descriptor.h says what each field means.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bind.hpp"

namespace od {
inline namespace v1 {

// Text in these descriptions is not copied: use literals.
struct Arg {
  const char* doc = nullptr;
  od_dtypes dtypes = 0;
  uint64_t flags = 0;
  const char* like = nullptr;
  const char* shape = nullptr;
  const char* length = nullptr;
};

// An argument with the shape of that input, and as an output its dtype unless one is given.
inline Arg like(const char* input, od_dtypes dtypes = 0) { return {nullptr, dtypes, 0, input}; }

// An output whose extents follow from a formula, such as "x[:-1], weight[0]".
inline Arg shaped(const char* formula, od_dtypes dtypes = 0) {
  return {.dtypes = dtypes, .shape = formula};
}

// An output that is that input, updated in place.
inline Arg updates(const char* input) { return {.flags = OD_ARG_UPDATES, .like = input}; }

struct Attr {
  const char* doc = nullptr;
  std::vector<const char*> choices = {};  // a kernel can take the choice's index as an enum
  std::optional<std::pair<double, double>> range = {};
  std::pair<int32_t, int32_t> count = {};
  bool variable = false;  // OD_ATTR_VARIABLE
  bool rows = false;      // OD_ATTR_ROWS, which makes it variable too
};

struct Kernel {
  od_dtypes dtypes = 0;  // with 0, that of its first In<T>, or else all
  uint64_t traits = 0;
  uint32_t alignment = 0;
  const char* name = nullptr;
};

class Op {
 public:
  Op(const char* name, const char* doc) {
    desc_.name = name;
    desc_.doc = doc;
  }

  Op& version(uint32_t version) {
    desc_.version = version;
    return *this;
  }
  Op& flags(uint32_t flags) {
    desc_.flags |= flags;
    return *this;
  }
  Op& tolerance(double absolute, double relative, int64_t integer = 0) {
    desc_.absolute_tolerance = absolute;
    desc_.relative_tolerance = relative;
    desc_.integer_tolerance = integer;
    return *this;
  }
  Op& tolerance_for(od_dtypes dtypes, double absolute, double relative) {
    tolerances_.items.push_back({sizeof(od_tolerance), dtypes, absolute, relative});
    return *this;
  }
  Op& backward(const char* name) {
    desc_.backward = name;
    return *this;
  }
  Op& example(const char* inputs, const char* attrs = "") {
    examples_.items.push_back({sizeof(od_example_desc), inputs, attrs});
    return *this;
  }

  Op& input(const char* name, const Arg& arg = {}) { return add(inputs_, name, arg); }
  Op& output(const char* name, const Arg& arg = {}) { return add(outputs_, name, arg); }

  // An attribute with a default: a bool, a number, a string, a dtype or a list of numbers.
  template <class T>
  Op& attr(const char* name, T value, Attr attr = {}) {
    if constexpr (std::is_same_v<T, DLDataType>) {
      return add(name, OD_VALUE_DTYPE, 0, name_of(value), std::move(attr));
    } else {
      return add(name, detail::value_type<T>(), 0, text(value), std::move(attr));
    }
  }
  template <class T>
  Op& attr(const char* name, std::initializer_list<T> values, Attr attr = {}) {
    std::string list;
    for (const T value : values) list += text(list.empty() ? "" : ",", value);
    return add(name, std::is_integral_v<T> ? OD_VALUE_INTS : OD_VALUE_FLOATS, 0, list,
               std::move(attr));
  }
  // Attributes without one. T is the type that a kernel takes; for an optional, in std::optional.
  template <class T>
  Op& required(const char* name, Attr attr = {}) {
    return add(name, detail::value_type<T>(), 0, std::nullopt, std::move(attr));
  }
  template <class T>
  Op& optional(const char* name, Attr attr = {}) {
    return add(name, detail::value_type<T>(), OD_ATTR_OPTIONAL, std::nullopt, std::move(attr));
  }

  // The functions below take In<T>, Out<T>, Input, Output, attributes, Call and State<T>. Declare
  // the arguments and attributes first: each function is checked against them.

  // `Rule` returns a Shape, an array of one for each output, or nothing if it only checks.
  template <auto Rule>
  Op& shapes() {
    check<Rule>("the shape rule", inputs_.items.size(), 0);
    desc_.shapes = detail::shapes_thunk<Rule>;
    return *this;
  }

  // `Prepare` checks the attributes; what it returns, the other functions can take as State<T>.
  template <auto Prepare>
  Op& prepare() {
    return set_prepare<Prepare>(desc_);
  }

  // For the kernel that was added last. `Prepare` runs on each device before the first run there,
  // and the kernel takes what it returns as KernelState<T>. That ends once queued work has.
  template <auto Prepare>
  Op& prepare_kernel() {
    if (kernels_.items.empty())
      fail(OD_ERROR_PLUGIN, "operator '", desc_.name, "': prepare_kernel must follow a kernel");
    return set_prepare<Prepare>(kernels_.items.back());
  }

  // `Supports`, if given, returns nullptr or why the kernel does not take the call.
  template <auto Run, auto Supports = nullptr>
  Op& kernel(DLDeviceType device, const Kernel& kernel = {}) {
    const od_dtypes deduced = check<Run>("a kernel", inputs_.items.size(), outputs_.items.size(),
                                         (kernel.traits & OD_KERNEL_BATCH) == 0);
    auto desc = sized<od_kernel_desc>();
    desc.name = kernel.name;
    desc.device_type = device;
    desc.alignment = kernel.alignment;
    desc.dtypes = kernel.dtypes != 0 ? kernel.dtypes : deduced;
    desc.traits = kernel.traits;
    desc.run = detail::run_thunk<Run>;
    if constexpr (!std::is_null_pointer_v<decltype(Supports)>) {
      check<Supports>("a `supports` test", inputs_.items.size(), outputs_.items.size());
      desc.supports = detail::supports_thunk<Supports>;
    }
    kernels_.items.push_back(desc);
    return *this;
  }
  template <auto Run, auto Supports = nullptr>
  Op& cpu(const Kernel& options = {}) {
    return kernel<Run, Supports>(kDLCPU, options);
  }
  template <auto Run, auto Supports = nullptr>
  Op& cuda(const Kernel& options = {}) {
    return kernel<Run, Supports>(kDLCUDA, options);
  }
  template <auto Run, auto Supports = nullptr>
  Op& vulkan(const Kernel& options = {}) {
    return kernel<Run, Supports>(kDLVulkan, options);
  }

  // The C descriptor. It points into this object, and is void once that is changed or moved.
  od_op_desc* describe() {
    for (size_t at = 0; at < attr_texts_.size(); ++at) {
      const auto& [fallback, choices] = attr_texts_[at];
      attrs_.items[at].default_text = fallback ? fallback->c_str() : nullptr;
      attrs_.items[at].choices = choices.data();
    }
    desc_.inputs = inputs_.link();
    desc_.outputs = outputs_.link();
    desc_.attrs = attrs_.link();
    desc_.kernels = kernels_.link();
    desc_.examples = examples_.link();
    desc_.tolerances = tolerances_.link();
    return &desc_;
  }

  // The oldest minor version of the ABI that runs it rightly.
  [[nodiscard]] uint32_t abi_minor() const {
    const auto is_new = [](const od_arg_desc& output) {
      return output.shape != nullptr || output.length != nullptr ||
             (output.flags & OD_ARG_UPDATES) != 0;
    };
    return std::ranges::any_of(outputs_.items, is_new) ? 1 : 0;
  }

 private:
  template <class Item>
  struct List {
    std::vector<Item> items;
    std::vector<const Item*> pointers;

    const Item* const* link() {
      pointers.clear();
      for (const Item& item : items) pointers.push_back(&item);
      pointers.push_back(nullptr);
      return pointers.data();
    }
  };
  struct AttrText {
    std::optional<std::string> fallback;
    std::vector<const char*> choices;
  };

  template <auto Prepare, class Desc>
  Op& set_prepare(Desc& desc) {
    check<Prepare>("prepare", 0, 0, false);
    desc.prepare = detail::prepare_thunk<Prepare>;
    using Result = decltype(detail::invoke<Prepare>(nullptr));
    if constexpr (!std::is_void_v<Result>) {
      desc.release = [](void* state) { delete static_cast<Result*>(state); };
    }
    return *this;
  }

  Op& add(List<od_arg_desc>& list, const char* name, const Arg& arg) {
    list.items.push_back({sizeof(od_arg_desc), name, arg.doc, arg.dtypes, arg.like, arg.flags,
                          arg.shape, arg.length});
    return *this;
  }

  Op& add(const char* name, int32_t type, uint32_t flags, std::optional<std::string> fallback,
          Attr attr) {
    auto desc = sized<od_attr_desc>();
    desc.name = name;
    desc.doc = attr.doc;
    desc.type = type;
    desc.flags = attr.range ? flags | OD_ATTR_RANGE : flags;
    if (attr.variable || attr.rows) desc.flags |= OD_ATTR_VARIABLE;
    if (attr.rows) desc.flags |= OD_ATTR_ROWS;
    if (attr.range) std::tie(desc.minimum, desc.maximum) = *attr.range;
    std::tie(desc.min_count, desc.max_count) = attr.count;
    attr.choices.push_back(nullptr);
    attrs_.items.push_back(desc);
    attr_texts_.push_back({std::move(fallback), std::move(attr.choices)});
    return *this;
  }

  // Throws unless the parameters fit what was declared. Returns the call dtype that they imply.
  template <auto Function>
  od_dtypes check(const char* what, size_t inputs, size_t outputs,
                  bool sees_one_sample = true) const {
    const std::array<size_t, 3> declared{inputs, outputs, attrs_.items.size()};
    constexpr std::array<const char*, 3> kRoles{"inputs", "outputs", "attributes"};
    std::array<size_t, 3> seen{};
    od_dtypes dtype = 0;
    for (const detail::Need& need : detail::SignatureOf<Function>::needs()) {
      if (need.role == detail::Role::kOther) continue;
      const auto role = static_cast<size_t>(need.role);
      const size_t at = seen[role]++;
      if (at >= declared[role]) {
        fail(OD_ERROR_PLUGIN, "operator '", desc_.name, "': ", what, " takes more ", kRoles[role],
             " than the ", declared[role], " that it can have");
      }
      if (need.role == detail::Role::kInput && inputs_.items[at].dtypes == 0 && dtype == 0) {
        dtype = need.dtype;
      }
      if (need.role != detail::Role::kAttr) continue;
      const od_attr_desc& attr = attrs_.items[at];
      if ((attr.flags & OD_ATTR_VARIABLE) != 0 && !sees_one_sample) {
        fail(OD_ERROR_PLUGIN, "operator '", desc_.name, "': ", what, " takes attribute '",
             attr.name, "', which varies by sample; declare it last, and read it in a kernel with ",
             "Call::attr");
      }
      if (attr.type != need.value_type ||
          ((attr.flags & OD_ATTR_OPTIONAL) != 0 && !need.optional)) {
        fail(OD_ERROR_PLUGIN, "operator '", desc_.name, "': ", what, " takes attribute '",
             attr.name, "' as another type than it was declared with");
      }
    }
    return dtype;
  }

  od_op_desc desc_ = sized<od_op_desc>();
  List<od_arg_desc> inputs_, outputs_;
  List<od_attr_desc> attrs_;
  List<od_kernel_desc> kernels_;
  List<od_example_desc> examples_;
  List<od_tolerance> tolerances_;
  std::vector<AttrText> attr_texts_;
};

inline Op op(const char* name, const char* doc) { return {name, doc}; }

}  // namespace v1
}  // namespace od
