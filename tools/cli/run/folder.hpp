// `opdock run` with an output folder: each file is run by itself, and a bad one stops no other.
#pragma once

#include "run/load.hpp"
#include "run/save.hpp"
#include "run/tasks.hpp"

namespace od::cli {

// Throws UsageError unless the program and the arguments suit it.
void check_folder_run(const RunArguments& arguments, const Program& program, Encoder& encoder);

// False if a file failed, which it has reported.
bool run_tasks(const RunArguments& arguments, const std::vector<Task>& tasks,
               const Program& program, Reader& reader, Encoder& encoder);

}  // namespace od::cli
