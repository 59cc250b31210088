// The handles behind opdock.Graph and opdock.trace.
#pragma once

#include <opdock/graph.hpp>

#include "schema.hpp"

namespace od::py {

struct GraphHandle {
  explicit GraphHandle(Graph made) : graph(std::move(made)), schema(graph.desc()) {
    schema.makes_outputs = schema.is_graph = true;
  }
  GraphHandle(GraphHandle&&) noexcept = default;
  GraphHandle& operator=(GraphHandle&&) = delete;
  ~GraphHandle();

  Graph graph;
  Schema schema;
};

// How many traces are going on, in all threads. Read and written with the GIL.
extern int num_traces;

void bind_graphs(nb::module_& module);

}  // namespace od::py
