#include <cmath>
#include <map>
#include <set>

#include "graph/file.hpp"
#include "graph/json_text.hpp"
#include "support/paths.hpp"

namespace od::rt {
namespace {

// Only single values go through Json: see Document.
template <class Value>
std::string json_of(const Value& value) {
  return Json(value).dump();
}

// JSON's numbers are all finite.
std::string json_of(double number) {
  if (std::isnan(number)) return json_of("nan");
  if (std::isinf(number)) return json_of(number > 0 ? "inf" : "-inf");
  return Json(number).dump();
}

std::string joined(const auto& items, const auto& write) {
  std::string all;
  for (const auto& item : items) all += text(all.empty() ? "" : ",", write(item));
  return all;
}

std::string list_of(const auto& items) {
  return text("[", joined(items, [](const auto& item) { return json_of(item); }), "]");
}

std::string json_of(const od_value& value) {
  switch (value.type) {
    case OD_VALUE_BOOL: return json_of(value.integer != 0);
    case OD_VALUE_INT: return json_of(value.integer);
    case OD_VALUE_FLOAT: return json_of(value.real);
    case OD_VALUE_STRING: return json_of(value.text);
    case OD_VALUE_DTYPE: return json_of(name_of(value.dtype));
    case OD_VALUE_INTS: return list_of(std::span(value.integers, value.count));
    case OD_VALUE_FLOATS: return list_of(std::span(value.reals, value.count));
    default: return "null";
  }
}

std::string line_for(const std::string& name, const Constant& constant) {
  const DLDataType dtype = constant.view().dtype();
  const std::string values = joined(constant.numbers(), [dtype](Number number) {
    if (is_float(dtype)) return json_of(static_cast<double>(number));
    if (dtype.code == kDLBool) return text(number != 0);
    return number < 0 ? text(static_cast<int64_t>(number)) : text(static_cast<uint64_t>(number));
  });
  return text("{\"name\":", json_of(name), ",\"dtype\":", json_of(name_of(dtype)),
              constant.adapts() ? ",\"adapts\":true" : "",
              ",\"shape\":", list_of(constant.view().shape()), ",\"values\":[", values, "]}");
}

std::string json_names(const Definition& graph, const std::vector<od_edge>& values) {
  const auto name = [&](od_edge value) {
    return value != OD_NO_EDGE ? json_of(graph.values[value].name) : "null";
  };
  return text("[", joined(values, name), "]");
}

// Attributes go by name, since a later version of the operator may have more inputs before them.
std::string inputs_of(const Definition& graph, const Definition::Node& node) {
  const Parameters& parameters = node.op().inputs();
  std::vector<od_edge> declared;
  std::vector<std::string> variables;
  for (int at = 0; const od_edge edge : node.inputs) {
    const Parameter& parameter = parameters[at++];
    if (parameter.attribute < 0) {
      declared.push_back(edge);
    } else if (edge != OD_NO_EDGE) {
      variables.push_back(text(json_of(parameter.name), ":", json_of(graph.values[edge].name)));
    }
  }
  const std::string named = joined(variables, std::identity());
  return text(",\"inputs\":", json_names(graph, declared),
              named.empty() ? "" : text(",\"variables\":{", named, "}"));
}

std::string branch_of(const Definition& graph, const Definition::Node& node) {
  if (!node.branch || node.kind == Definition::Node::Kind::kMerge) return "";
  return text(",\"branch\":[", json_of(graph.values[node.branch.split].name), ",",
              node.branch.number, "]");
}

std::string line_for_switch(const Definition& graph, const Definition::Node& node) {
  const std::string first = json_of(graph.values[node.inputs[0]].name);
  const std::vector<od_edge> others(node.inputs.begin() + 1, node.inputs.end());
  return text("{\"id\":", node.id, branch_of(graph, node), ",\"", node.name(), "\":", first,
              others.empty() ? text(",\"branches\":", graph.values[node.outputs[0]].branches)
                             : text(",\"inputs\":", json_names(graph, others)),
              ",\"outputs\":", json_names(graph, node.outputs), "}");
}

std::string line_for(const Definition& graph, const Definition::Node& node) {
  if (!node.is_call()) return line_for_switch(graph, node);
  const od_op_desc& op = node.op().desc();
  if ((op.flags & OD_OP_UNLISTED) != 0) {
    fail(OD_ERROR_UNSUPPORTED, node.label(),
         ": the operator is unnamed, and a graph is saved with its operators' registered names; "
         "give python_op a name=");
  }
  const auto attribute = [](const od_value* value) {
    return text(json_of(value->name), ":", json_of(*value));
  };
  const Device* device = node.prepared->device();
  try {
    return text("{\"id\":", node.id, branch_of(graph, node), ",\"op\":", json_of(op.name),
                ",\"version\":", op.version, inputs_of(graph, node),
                ",\"outputs\":", json_names(graph, node.outputs), ",\"attributes\":{",
                joined(Items(node.prepared->blank_call().attrs), attribute), "}",
                device != nullptr ? text(",\"device\":", json_of(device->name())) : "", "}");
  } catch (const Json::type_error&) {
    fail(OD_ERROR_VALUE, node.label(), ": an attribute is not UTF-8, so JSON cannot hold it");
  }
}

// Those that do not come with opdock. No path is saved, since none is ever loaded.
std::vector<std::string> plugins_of(const Definition& graph) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> used;
  for (const Definition::Node& node : graph.nodes) {
    if (!node.is_call()) continue;
    const od_plugin_info& plugin = node.op().plugin().info();
    std::error_code ignored;
    if (!equivalent(std::filesystem::path(plugin.path).parent_path(), paths().plugins, ignored))
      used[{plugin.name, plugin.version}].insert(node.op().name());
  }
  std::vector<std::string> lines;
  lines.reserve(used.size());
  for (const auto& [plugin, ops] : used) {
    lines.push_back(text("{\"name\":", json_of(plugin.first), ",\"version\":",
                         json_of(plugin.second), ",\"operators\":", list_of(ops), "}"));
  }
  return lines;
}

bool fits_format_1(const Definition::Node& node) {
  if (!node.is_call()) return false;
  for (int at = 0; const od_edge edge : node.inputs) {
    if (node.op().inputs()[at++].attribute >= 0 && edge != OD_NO_EDGE) return false;
  }
  return true;
}

// An entry on each line, so that a diff shows which has changed.
std::string section(const char* name, const std::vector<std::string>& entries) {
  std::string lines;
  for (const std::string& entry : entries) lines += text(lines.empty() ? "" : ",", "\n    ", entry);
  return text(",\n  \"", name, "\": [", lines, lines.empty() ? "]" : "\n  ]");
}

}  // namespace

std::string write_graph(const Definition& graph) {
  std::vector<std::string> constants;
  for (const Definition::Value& value : graph.values) {
    if (value.constant) constants.push_back(line_for(value.name, *value.constant));
  }
  std::vector<std::string> nodes;
  nodes.reserve(graph.nodes.size());
  for (const Definition::Node& node : graph.nodes) nodes.push_back(line_for(graph, node));
  std::vector<std::string> outputs;
  outputs.reserve(graph.outputs.size());
  for (const auto& [name, value] : graph.outputs) {
    outputs.push_back(
        text("{\"name\":", json_of(name), ",\"value\":", json_of(graph.values[value].name), "}"));
  }
  const std::vector<std::string> plugins = plugins_of(graph);
  const int version = plugins.empty() && std::ranges::all_of(graph.nodes, fits_format_1) ? 1 : 2;
  std::string json =
      text("{\n  \"format\": \"", kGraphFormat, "\",\n  \"version\": ", version,
           plugins.empty() ? "" : section("plugins", plugins),
           ",\n  \"inputs\": ", json_names(graph, graph.inputs), section("constants", constants),
           section("nodes", nodes), section("outputs", outputs), "\n}\n");
  // What is saved must open again.
  if (json.size() > kLargestGraphFile) {
    fail(OD_ERROR_UNSUPPORTED, "the graph takes ", json.size(),
         " bytes as JSON, over the limit of 16 MiB; make its large constants inputs");
  }
  (void)Document(json);
  return json;
}

}  // namespace od::rt
