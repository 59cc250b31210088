// Turns "image.gray | image.sobel border=zero" into a graph.
#pragma once

#include "run/program.hpp"

namespace od::cli {

// Prepares each step, and checks that the files and the steps fit together. Throws UsageError.
Program plan_chain(std::string_view chain, DLDevice device, Counts files);

// From one tensor to one, on the CPU. Throws UsageError.
Program plan_codec(const char* name, const std::string& attrs);

}  // namespace od::cli
