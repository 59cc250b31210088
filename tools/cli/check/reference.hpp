// The NumPy functions of `--reference`, in the child. They run through the Python plugin.
#pragma once

#include "check/subject.hpp"

namespace od::cli {

// Throws an od::Error unless the file runs.
void load_reference(const std::string& file);
[[nodiscard]] bool is_reference_plugin(std::string_view name);

// Whether one is loaded and the operator should be in it. A random operator cannot be, and a
// backward one need not be, since its forward one stands for it.
[[nodiscard]] bool wants_reference(const od_op_desc& op);

// Copies, with floats as float64.
Tensors widened(const Tensors& tensors);

// For one sample's widened inputs. Throws an od::Error where the function is missing, or fails.
Tensors run_reference(const Subject& subject, const Tensors& inputs);

}  // namespace od::cli
