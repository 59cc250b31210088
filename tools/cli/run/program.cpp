#include "run/program.hpp"

#include <filesystem>

#include "failure.hpp"
#include "files/names.hpp"

namespace od::cli {
namespace {

bool is_per_batch(const od_arg_desc* arg) { return (arg->flags & OD_ARG_PER_BATCH) != 0; }

std::string names_of(std::span<const od_arg_desc* const> args) {
  std::string names;
  for (const od_arg_desc* arg : args) names += text(names.empty() ? "" : ", ", arg->name);
  return text(" (", names, ")");
}

}  // namespace

std::vector<Slot> lay_out(std::span<const od_arg_desc* const> args, size_t batch_size) {
  std::vector<Slot> slots;
  for (size_t index = 0; index < args.size(); ++index) {
    const od_arg_desc* arg = args[index];
    const bool holds_bytes = (arg->flags & OD_ARG_HOST) != 0 && arg->dtypes == OD_UINT8;
    for (size_t sample = 0; sample < (is_per_batch(arg) ? 1 : batch_size); ++sample) {
      slots.push_back({index, sample, is_per_batch(arg), holds_bytes});
    }
  }
  return slots;
}

size_t batch_size_for(std::span<const od_arg_desc* const> args, size_t files,
                      std::string_view subject) {
  const size_t per_sample = args.size() - std::ranges::count_if(args, is_per_batch);
  if (files < args.size() ||
      (files > args.size() && (per_sample == 0 || (files - args.size()) % per_sample != 0))) {
    misuse(subject, " takes a batch of one or more samples, with ", count_of(per_sample, "input"),
           " each", names_of(args), ", but the command names ", count_of(files, "file"));
  }
  return 1 + (files - args.size()) / std::max<size_t>(per_sample, 1);
}

bool names_graph(const std::string& word) {
  od_op* op = nullptr;
  if (od_op_find(word.c_str(), &op) == OD_OK) {
    od_op_release(op);
    return false;
  }
  std::error_code missing;
  return std::filesystem::exists(word, missing) ||
         (lower_suffix(word) == ".json" && word.find_first_of("|=") == std::string::npos);
}

Program load_program(const std::string& path, DLDevice device, Counts files) {
  Program program{Graph::load(path), device};
  const Items inputs(program.graph.desc().inputs);
  const Items outputs(program.graph.desc().outputs);
  if (std::ranges::any_of(outputs, is_per_batch)) {
    program.batch_size = batch_size_for(inputs, files.inputs, path);
  } else if (inputs.size() != files.inputs) {
    misuse(path, " takes ", count_of(inputs.size(), "input"), names_of(inputs), ", but ",
           files.describe_inputs());
  }
  program.inputs = lay_out(inputs, program.batch_size);
  program.outputs = lay_out(outputs, program.batch_size);
  if (files.outputs && *files.outputs != program.outputs.size()) {
    misuse(path, " gives ", count_of(program.outputs.size(), "output"), names_of(outputs),
           ", but the command names ", count_of(*files.outputs, "file"), " with -o");
  }
  return program;
}

std::string Counts::describe_inputs() const {
  return !is_into_folder
             ? text("the command names ", count_of(inputs, "file"),
                    inputs > 1 && outputs == 1 ? "; to run each by itself, give -o a folder/" : "")
             : "with an output folder each file is run by itself";
}

}  // namespace od::cli
