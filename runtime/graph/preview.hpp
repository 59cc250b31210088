// Draws what a graph makes of one sample, again and again, as a contact sheet.
#pragma once

#include "graph/graph.hpp"

namespace od::rt {

TensorPtr preview(const Graph& graph, int count, std::span<const od_tensor* const> inputs,
                  od_graph_options options);

}  // namespace od::rt
