// Runs a prepared operator or a graph on Python's objects.
#pragma once

#include <optional>

#include "schema.hpp"

namespace od::py {

// Everything but the attributes and the device. An object is null where it was left out.
struct Request {
  std::span<PyObject* const> inputs;
  PyObject* out = nullptr;
  PyObject* stream = nullptr;
  PyObject* seed = nullptr;
  uint32_t epoch = 0;
  std::span<const uint64_t> indices = {};  // of the samples, for the random key; or empty
  bool explains = false;                   // and runs nothing
};

// Returns the results, or the explanation. The messages of its od::Errors lack the operator's name.
nb::object run(od_prepared* prepared, const std::optional<DLDevice>& device, const Schema& schema,
               const Request& request);
nb::object run(const od_graph* graph, const std::optional<DLDevice>& device, const Schema& schema,
               const Request& request);

// While this thread runs a branch of a switch outside a graph: its samples' places in the whole
// batch, which key their random values.
std::vector<uint64_t>& branch_indices();

}  // namespace od::py
