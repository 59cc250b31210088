// What a call needs to know of an operator's descriptor.
#pragma once

#include <list>
#include <vector>

#include "support.hpp"

namespace od::py {

struct Schema {
  explicit Schema(const od_op_desc& of)
      : desc(of),
        outputs(of.outputs, Items(of.outputs).size()),
        makes_outputs(std::ranges::any_of(Items(of.kernels),
                                          [](const od_kernel_desc* kernel) {
                                            return (kernel->traits & OD_KERNEL_MAKES_OUTPUTS) != 0;
                                          })),
        allows_direct(outputs.size() == 1 && (of.flags & OD_OP_RETAINS) == 0 &&
                      !has(outputs, 0, OD_ARG_UPDATES)),
        all_inputs_(of.inputs, of.inputs + Items(of.inputs).size()) {
    for (const od_attr_desc* attr : Items(of.attrs)) {
      if ((attr->flags & OD_ATTR_VARIABLE) == 0) continue;
      variables_.push_back(attr);
      all_inputs_.push_back(&as_inputs_.emplace_back(
          od_arg_desc{sizeof(od_arg_desc), attr->name, attr->doc, OD_REAL_DTYPES, nullptr,
                      OD_ARG_OPTIONAL | OD_ARG_HOST, nullptr, nullptr}));
    }
    inputs = all_inputs_;
  }
  Schema(Schema&&) = default;
  Schema& operator=(Schema&&) = delete;
  ~Schema() = default;

  [[nodiscard]] size_t declared_inputs() const { return inputs.size() - variables_.size(); }
  // The variable attribute that an input gives, or null.
  [[nodiscard]] const od_attr_desc* variable_at(size_t index) const {
    index -= declared_inputs();
    return index < variables_.size() ? variables_[index] : nullptr;
  }
  static bool is_list(const od_attr_desc& attr) {
    return attr.type == OD_VALUE_INTS || attr.type == OD_VALUE_FLOATS;
  }

  // The input that an output updates in place, if any.
  [[nodiscard]] std::optional<size_t> updated_by(size_t output) const {
    if (!has(outputs, output, OD_ARG_UPDATES)) return {};
    size_t input = 0;
    while (std::string_view(inputs[input]->name) != outputs[output]->like) ++input;
    return input;
  }

  using Arguments = std::span<const od_arg_desc* const>;

  // A variadic stands for every index from its own on. Null for an index beyond the rest.
  static const od_arg_desc* at(Arguments arguments, size_t index) {
    if (index < arguments.size()) return arguments[index];
    return is_variadic(arguments) ? arguments.back() : nullptr;
  }
  static bool is_variadic(Arguments arguments) {
    return !arguments.empty() && (arguments.back()->flags & OD_ARG_VARIADIC) != 0;
  }
  static bool has(Arguments arguments, size_t index, uint64_t flags) {
    const od_arg_desc* argument = at(arguments, index);
    return argument != nullptr && (argument->flags & flags) != 0;
  }

  const od_op_desc& desc;
  Arguments inputs;  // the declared ones, and then the variable attributes
  Arguments outputs;
  bool makes_outputs;
  bool allows_direct;
  bool is_graph = false;

 private:
  std::vector<const od_arg_desc*> all_inputs_;
  std::list<od_arg_desc> as_inputs_;
  std::vector<const od_attr_desc*> variables_;
};

}  // namespace od::py
