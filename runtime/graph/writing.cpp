#include <cmath>

#include "graph/file.hpp"
#include "graph/json_text.hpp"

namespace od::rt {
namespace {

// JSON's numbers are all finite.
Json real(double number) {
  if (std::isnan(number)) return "nan";
  if (std::isinf(number)) return number > 0 ? "inf" : "-inf";
  return number;
}

Json json_of(const od_value& value) {
  Json list = Json::array();
  switch (value.type) {
    case OD_VALUE_BOOL: return value.integer != 0;
    case OD_VALUE_INT: return value.integer;
    case OD_VALUE_FLOAT: return real(value.real);
    case OD_VALUE_STRING: return value.text;
    case OD_VALUE_DTYPE: return name_of(value.dtype);
    case OD_VALUE_INTS:
      for (const int64_t item : std::span(value.integers, value.count)) list.push_back(item);
      return list;
    case OD_VALUE_FLOATS:
      for (const double item : std::span(value.reals, value.count)) list.push_back(real(item));
      return list;
    default: return nullptr;
  }
}

Json json_of(const std::string& name, const Constant& constant) {
  const DLDataType dtype = constant.view().dtype();
  Json entry{{"name", name}, {"dtype", name_of(dtype)}};
  if (constant.adapts()) entry["adapts"] = true;
  Json& shape = entry["shape"] = Json::array();
  for (const int64_t extent : constant.view().shape()) shape.push_back(extent);
  Json& values = entry["values"] = Json::array();
  for (const Number number : constant.numbers()) {
    if (is_float(dtype)) {
      values.push_back(real(static_cast<double>(number)));
    } else if (dtype.code == kDLBool) {
      values.push_back(number != 0);
    } else if (number < 0) {
      values.push_back(static_cast<int64_t>(number));
    } else {
      values.push_back(static_cast<uint64_t>(number));
    }
  }
  return entry;
}

Json names_of(const Definition& graph, const std::vector<od_edge>& values) {
  Json names = Json::array();
  for (const od_edge value : values) {
    names.push_back(value != OD_NO_EDGE ? Json(graph.values[value].name) : Json());
  }
  return names;
}

std::string line_for(const Definition& graph, const Definition::Node& node) {
  const od_op_desc& op = node.op().desc();
  if ((op.flags & OD_OP_UNLISTED) != 0) {
    fail(OD_ERROR_UNSUPPORTED, node.label(),
         ": the operator is unnamed, and a graph is saved with its operators' registered names; "
         "give python_op a name=");
  }
  Json attributes = Json::object();
  for (const od_value* value : Items(node.prepared->blank_call().attrs)) {
    attributes[value->name] = json_of(*value);
  }
  Json entry{{"id", node.id}, {"op", op.name}, {"version", op.version}};
  entry["inputs"] = names_of(graph, node.inputs);
  entry["outputs"] = names_of(graph, node.outputs);
  entry["attributes"] = std::move(attributes);
  if (const Device* device = node.prepared->device()) entry["device"] = device->name();
  try {
    return entry.dump();
  } catch (const Json::type_error&) {
    fail(OD_ERROR_VALUE, node.label(), ": an attribute is not UTF-8, so JSON cannot hold it");
  }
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
    if (value.constant) constants.push_back(json_of(value.name, *value.constant).dump());
  }
  std::vector<std::string> nodes;
  nodes.reserve(graph.nodes.size());
  for (const Definition::Node& node : graph.nodes) nodes.push_back(line_for(graph, node));
  std::vector<std::string> outputs;
  outputs.reserve(graph.outputs.size());
  for (const auto& [name, value] : graph.outputs) {
    outputs.push_back(Json{{"name", name}, {"value", graph.values[value].name}}.dump());
  }
  std::string json = text(
      "{\n  \"format\": \"", kGraphFormat, "\",\n  \"version\": ", kGraphFormatVersion,
      ",\n  \"inputs\": ", names_of(graph, graph.inputs).dump(), section("constants", constants),
      section("nodes", nodes), section("outputs", outputs), "\n}\n");
  // What is saved must open again.
  if (json.size() > kLargestGraphFile) {
    fail(OD_ERROR_UNSUPPORTED, "the graph takes ", json.size(),
         " bytes as JSON, over the limit of 16 MiB; make its large constants inputs");
  }
  (void)parse_json(json);
  return json;
}

}  // namespace od::rt
