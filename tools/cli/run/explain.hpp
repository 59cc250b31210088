// The lines that --explain prints.
#pragma once

#include "run/program.hpp"

namespace od::cli {

// `file` is the one that a codec's program is for.
std::string explain_run(const od_graph_plan& plan, std::string_view file);

std::string explain_transfer(std::string_view what, uint64_t bytes, DLDevice from, DLDevice to);

}  // namespace od::cli
