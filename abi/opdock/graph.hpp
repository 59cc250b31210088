// Owning handles over graph.h, whose contracts hold. Failures throw od::Error.
//
//   const od::Graph graph = od::Graph::load("eval.json");
//   const std::vector<od::Tensor> results = graph.run({file_bytes});
#pragma once

#include <string_view>

#include "opdock.hpp"

namespace od {
inline namespace v1 {

using GraphPlan = detail::Handle<od_graph_plan, od_graph_plan_release>;

struct GraphOptions : od_graph_options {
  GraphOptions() : od_graph_options(sized<od_graph_options>()) {}
  explicit GraphOptions(const DLDevice* on) : GraphOptions() { device = on; }
};

class Graph {
 public:
  explicit Graph(od_graph* owned) : graph_(owned) {}

  static Graph load(const std::string& path) {
    return Graph(detail::receive<od_graph>(od_graph_load, path.c_str()));
  }
  static Graph from_json(std::string_view json) {
    return Graph(detail::receive<od_graph>(od_graph_from_json, json.empty() ? "" : json.data(),
                                           json.size()));
  }

  [[nodiscard]] od_graph* get() const { return graph_.get(); }
  [[nodiscard]] const od_op_desc& desc() const { return *od_graph_describe(get()); }
  [[nodiscard]] std::string_view json() const {
    return detail::receive<const char>(od_graph_to_json, get());
  }
  void save(const std::string& path) const { check(od_graph_save(get(), path.c_str())); }

  // How a run on inputs from the host would go.
  [[nodiscard]] GraphPlan explain(const GraphOptions& options = {}) const {
    return GraphPlan(detail::receive<od_graph_plan>(od_graph_explain, get(), nullptr, 0, &options));
  }

  // Returns one tensor for each output.
  [[nodiscard]] std::vector<Tensor> run(const std::vector<View>& inputs,
                                        const GraphOptions& options = {}) const {
    return run_batch(detail::as_batches(inputs), options);
  }

  // Returns the samples of each output in turn; a per-batch output has one.
  [[nodiscard]] std::vector<Tensor> run_batch(const std::vector<Batch>& inputs,
                                              const GraphOptions& options = {}) const {
    return detail::run_batch(od_graph_run, get(), desc(), inputs, options);
  }

  // A contact sheet of that many runs on one sample.
  [[nodiscard]] Tensor preview(const std::vector<View>& inputs, int count,
                               const GraphOptions& options = {}) const {
    std::vector<const od_tensor*> list(inputs.size());
    std::ranges::transform(inputs, list.begin(), &View::get);
    return Tensor(detail::receive<od_tensor>(od_graph_preview, get(), count, list.data(),
                                             static_cast<int32_t>(list.size()), &options));
  }

 private:
  detail::Handle<od_graph, od_graph_release> graph_;
};

class GraphBuilder {
 public:
  GraphBuilder() : builder_(detail::receive<od_graph_builder>(od_graph_begin)) {}

  [[nodiscard]] od_graph_builder* get() const { return builder_.get(); }

  od_edge input(const std::string& name) {
    od_edge edge = OD_NO_EDGE;
    check(od_graph_add_input(get(), name.c_str(), &edge));
    return edge;
  }
  od_edge constant(View tensor, uint32_t flags = 0) {
    od_edge edge = OD_NO_EDGE;
    check(od_graph_add_constant(get(), tensor.get(), flags, &edge));
    return edge;
  }
  void output(const std::string& name, od_edge edge) {
    check(od_graph_add_output(get(), name.c_str(), edge));
  }

  std::vector<od_edge> node(const Prepared& op, const std::vector<od_edge>& inputs,
                            int num_outputs) {
    std::vector<od_edge> outputs(num_outputs);
    check(od_graph_add_node(get(), op.get(), inputs.data(), static_cast<int32_t>(inputs.size()),
                            outputs.data(), num_outputs));
    return outputs;
  }
  // For an operator with one output.
  od_edge node(const Prepared& op, const std::vector<od_edge>& inputs) {
    return node(op, inputs, 1)[0];
  }

  void begin_switch(od_edge index, int branches) {
    check(od_graph_begin_switch(get(), index, branches));
  }
  // For the last branch, returns the switch's outputs.
  std::vector<od_edge> end_branch(const std::vector<od_edge>& results) {
    std::vector<od_edge> outputs(results.size());
    check(od_graph_end_branch(get(), results.data(), static_cast<int32_t>(results.size()),
                              outputs.data()));
    return outputs;
  }

  [[nodiscard]] Graph finish() const {
    return Graph(detail::receive<od_graph>(od_graph_finish, get()));
  }

 private:
  detail::Handle<od_graph_builder, od_graph_builder_release> builder_;
};

}  // namespace v1
}  // namespace od
