// The C API: graphs.
#include <opdock/graph.h>

#include "c_api/host_table.hpp"
#include "graph/builder.hpp"
#include "graph/execution.hpp"
#include "graph/file.hpp"
#include "graph/preview.hpp"
#include "graph/report.hpp"
#include "registry/loading.hpp"
#include "support/failure.hpp"
#include "support/files.hpp"

using namespace od::rt;

namespace {

Builder& builder_of(od_graph_builder* builder) {
  return static_cast<Builder&>(need(builder, "builder"));
}

const Graph& graph_of(const od_graph* graph) {
  return static_cast<const Graph&>(need(graph, "graph"));
}

template <class Item>
std::span<Item> list_of(Item* items, int64_t count, const char* name) {
  if (count < 0) od::fail(OD_ERROR_VALUE, "the number of ", name, " is negative");
  return {count > 0 ? &need(items, name) : nullptr, static_cast<size_t>(count)};
}

// The boundary of a function whose errors are about a file.
template <class Body>
od_status boundary_of(const char* file, const Body& body) noexcept {
  return boundary([&] {
    need(file, "path");
    try {
      body();
    } catch (...) {
      throw Failure::current().about(file);
    }
  });
}

od_graph_options read_options(const od_graph_options* given) {
  if (given == nullptr) return {};
  const od_graph_options options = read_sized(*given, "od_graph_options");
  check_flags(options.flags, OD_GRAPH_LEAVE_OUTPUTS, "od_graph_options");
  return options;
}

void make_graph(std::string_view json, od_graph** graph) {
  od_graph*& result = need(graph, "graph");
  load_default_plugins(host_table(), OnFailure::kLog);
  result = new Graph(read_graph(json, host_table()));
}

}  // namespace

od_status od_graph_begin(od_graph_builder** builder) {
  return boundary([&] {
    od_graph_builder*& result = need(builder, "builder");
    result = new Builder;
  });
}

void od_graph_builder_release(od_graph_builder* builder) { delete static_cast<Builder*>(builder); }

od_status od_graph_add_input(od_graph_builder* builder, const char* name, od_edge* edge) {
  return boundary([&] {
    od_edge& result = need(edge, "edge");
    result = builder_of(builder).add_input(&need(name, "name"));
  });
}

od_status od_graph_add_output(od_graph_builder* builder, const char* name, od_edge edge) {
  return boundary([&] { builder_of(builder).add_output(&need(name, "name"), edge); });
}

od_status od_graph_add_constant(od_graph_builder* builder, const od_tensor* tensor, uint32_t flags,
                                od_edge* edge) {
  return boundary([&] {
    od_edge& result = need(edge, "edge");
    check_flags(flags, OD_CONSTANT_ADAPTS, "a constant");
    result = builder_of(builder).add_constant(
        std::make_shared<Constant>(tensor, (flags & OD_CONSTANT_ADAPTS) != 0));
  });
}

od_status od_graph_add_node(od_graph_builder* builder, od_prepared* op, const od_edge* inputs,
                            int32_t num_inputs, od_edge* outputs, int32_t num_outputs) {
  return boundary([&] {
    const std::span results = list_of(outputs, num_outputs, "outputs");
    std::ranges::copy(
        builder_of(builder).add_node(static_cast<Prepared&>(need(op, "op")),
                                     list_of(inputs, num_inputs, "inputs"), num_outputs),
        results.begin());
  });
}

od_status od_graph_add_graph(od_graph_builder* builder, const od_graph* graph,
                             const od_edge* inputs, int32_t num_inputs, od_edge* outputs,
                             int32_t num_outputs) {
  return boundary([&] {
    const std::span results = list_of(outputs, num_outputs, "outputs");
    std::ranges::copy(
        builder_of(builder).add_graph(graph_of(graph).definition(),
                                      list_of(inputs, num_inputs, "inputs"), num_outputs),
        results.begin());
  });
}

od_status od_graph_begin_switch(od_graph_builder* builder, od_edge index, int32_t num_branches) {
  return boundary([&] { builder_of(builder).begin_switch(index, num_branches); });
}

od_status od_graph_end_branch(od_graph_builder* builder, const od_edge* results,
                              int32_t num_results, od_edge* outputs) {
  return boundary([&] {
    const std::span given = list_of(outputs, num_results, "outputs");
    const auto merged = builder_of(builder).end_branch(list_of(results, num_results, "results"));
    std::ranges::fill(given, OD_NO_EDGE);
    std::ranges::copy(merged, given.begin());
  });
}

od_status od_graph_finish(const od_graph_builder* builder, od_graph** graph) {
  return boundary([&] {
    od_graph*& result = need(graph, "graph");
    result = new Graph(static_cast<const Builder&>(need(builder, "builder")).definition());
  });
}

void od_graph_retain(od_graph* graph) {
  if (graph != nullptr) static_cast<Graph*>(graph)->retain();
}

void od_graph_release(od_graph* graph) {
  if (graph != nullptr) static_cast<Graph*>(graph)->release();
}

const od_op_desc* od_graph_describe(const od_graph* graph) {
  return graph != nullptr ? &static_cast<const Graph*>(graph)->desc() : nullptr;
}

od_status od_graph_load(const char* path, od_graph** graph) {
  return boundary_of(path, [&] { make_graph(read_file(path, kLargestGraphFile + 1), graph); });
}

od_status od_graph_from_json(const char* json, size_t bytes, od_graph** graph) {
  return boundary_of("graph", [&] { make_graph({&need(json, "json"), bytes}, graph); });
}

od_status od_graph_save(const od_graph* graph, const char* path) {
  return boundary_of(path, [&] { replace_file(path, graph_of(graph).json()); });
}

od_status od_graph_to_json(const od_graph* graph, const char** json) {
  return boundary([&] { need(json, "json") = graph_of(graph).json().c_str(); });
}

od_status od_graph_explain(const od_graph* graph, const DLDevice* input_devices, int32_t num_inputs,
                           const od_graph_options* options, od_graph_plan** plan) {
  return boundary([&] {
    od_graph_plan*& result = need(plan, "plan");
    const Graph& explained = graph_of(graph);
    const od_graph_options asked = read_options(options);
    const size_t inputs = explained.definition().inputs.size();
    if (num_inputs != 0) check_count(inputs, num_inputs, "input");
    RunDevices devices{nullptr, {}, (asked.flags & OD_GRAPH_LEAVE_OUTPUTS) != 0};
    for (const DLDevice device : list_of(input_devices, num_inputs, "input_devices")) {
      devices.inputs.push_back(&find_device(home_of(device)));
    }
    devices.inputs.resize(inputs, &host_device());
    devices.device = asked.device != nullptr ? &find_device(*asked.device)
                                             : &explained.default_device(devices.inputs);
    result = new GraphReport(explained.optimised(), explained.schedule(devices));
  });
}

void od_graph_plan_release(od_graph_plan* plan) { delete static_cast<GraphReport*>(plan); }

od_status od_graph_run(const od_graph* graph, int64_t batch_size, const od_tensor* const* inputs,
                       int32_t num_inputs, od_tensor** outputs, int32_t num_outputs,
                       const od_graph_options* options) {
  return boundary([&] {
    const Graph& run = graph_of(graph);
    check_count(run.definition().inputs.size(), num_inputs, "input");
    check_count(run.definition().outputs.size(), num_outputs, "output");
    if (batch_size < 0 || batch_size > INT32_MAX) {
      od::fail(OD_ERROR_VALUE, "the batch size is ", batch_size, "; expected 0 to ", INT32_MAX);
    }
    run_graph(run, batch_size, list_of(inputs, num_inputs * batch_size, "inputs"),
              list_of(outputs, num_outputs * batch_size, "outputs"), read_options(options));
  });
}

od_status od_graph_preview(const od_graph* graph, int32_t count, const od_tensor* const* inputs,
                           int32_t num_inputs, const od_graph_options* options, od_tensor** sheet) {
  return boundary([&] {
    od_tensor*& result = need(sheet, "sheet");
    check_count(graph_of(graph).definition().inputs.size(), num_inputs, "input");
    result = Tensor::give(preview(graph_of(graph), count, list_of(inputs, num_inputs, "inputs"),
                                  read_options(options)));
  });
}
