// A graph, and how the command's files stand for its inputs and outputs.
#pragma once

#include <opdock/graph.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace od::cli {

constexpr const char* kDecode = "codec.decode";
constexpr const char* kEncode = "codec.encode";

// The place of one file's tensor in a run.
struct Slot {
  size_t index;  // among the graph's inputs, or its outputs
  size_t sample;
  bool is_per_batch;
  bool holds_bytes;  // it is declared as a file's bytes are
};

struct Program {
  Graph graph;
  DLDevice device;
  size_t batch_size = 1;
  std::vector<Slot> inputs = {}, outputs = {};  // one for each file, in their order
  std::string encodes_to = {};  // the format, for a chain that ends with codec.encode
  bool is_preview = false;      // its one output is a contact sheet
};

// How many files the command names.
struct Counts {
  size_t inputs;
  std::optional<size_t> outputs;  // a folder or a preview takes any number
  bool is_into_folder = false;

  [[nodiscard]] std::string describe_inputs() const;
};

// Each argument with its samples in turn.
std::vector<Slot> lay_out(std::span<const od_arg_desc* const> args, size_t batch_size);

// Takes the files as one batch. `subject` names what has these inputs, in a refusal.
size_t batch_size_for(std::span<const od_arg_desc* const> args, size_t files,
                      std::string_view subject);

// Whether the command's first word is a graph's file rather than a chain.
bool names_graph(const std::string& word);

// Checks that the files and the graph fit together. Throws UsageError.
Program load_program(const std::string& path, DLDevice device, Counts files);

}  // namespace od::cli
