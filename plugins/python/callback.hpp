// An operator whose kernel is a Python function.
#pragma once

#include <string>
#include <vector>

#include "python/extension.hpp"

namespace od::python {

// An operator's data. It is made with the GIL, and may end on any thread.
class Callback {
 public:
  Callback(const od_op_desc& desc, const Definition& given);
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  ~Callback();

  static const Callback& of(const od_call& call) { return *static_cast<Callback*>(call.op_data); }

  Definition definition;
  std::vector<std::string> outputs;  // their names
  std::vector<int> variables;        // the indices of those attributes
};

// The functions of its descriptor.
od_status run_callback(const od_call* call) noexcept;
od_status apply_shape_rule(const od_call* call, od_shape* const* outputs) noexcept;

const od_call* current_call();

}  // namespace od::python
