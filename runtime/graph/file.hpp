// The graph file, which docs/graphs.md describes.
#pragma once

#include "graph/definition.hpp"

namespace od::rt {

constexpr const char* kGraphFormat = "opdock.graph";
// The second has switches. A graph is saved in the first that can hold it.
constexpr int kGraphFormatVersion = 2;
constexpr size_t kLargestGraphFile = size_t{16} << 20;

Definition read_graph(std::string_view json, const od_host& host);
std::string write_graph(const Definition& graph);

}  // namespace od::rt
