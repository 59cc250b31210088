#include "graphs.hpp"

#include "array.hpp"
#include "descriptions.hpp"
#include "errors.hpp"
#include "operators.hpp"
#include "tensor.hpp"

namespace od::py {
namespace {

using namespace nb::literals;

std::optional<DLDevice> device_or_none(nb::handle device) {
  return device.is_none() ? std::nullopt : std::optional(parse_device(device));
}

template <class Function, class... Args>
GraphHandle make_graph(Function function, Args... args) {
  od_graph* made = nullptr;
  const od_status status = without_gil([&] { return function(args..., &made); });
  Graph graph(made);
  check_status(status);
  return GraphHandle(std::move(graph));
}

nb::object run_graph(const GraphHandle& self, const nb::tuple& inputs, const nb::dict& options) {
  const auto indices = numbers_of<uint64_t>(options["indices"]);
  const Request request{.inputs = {PySequence_Fast_ITEMS(inputs.ptr()), inputs.size()},
                        .out = nb::handle(options["out"]).ptr(),
                        .stream = nb::handle(options["stream"]).ptr(),
                        .seed = nb::handle(options["seed"]).ptr(),
                        .epoch = nb::cast<uint32_t>(options["epoch"]),
                        .indices = indices};
  try {
    return run(self.graph.get(), device_or_none(options["device"]), self.schema, request);
  } catch (const Error& error) {
    throw Error(error.code(), text("graph: ", error.what()), error.sample());
  }
}

// `inputs` has an array or None for each of the graph's.
nb::object explain_graph(const GraphHandle& self, const nb::tuple& inputs, nb::handle device) {
  std::vector<DLDevice> homes(self.schema.inputs.size(), kCpu);
  for (size_t at = 0; at < homes.size(); ++at) {
    if (inputs[at].is_none()) continue;
    Array array;
    try {
      array.open(inputs[at], Array::Use::kRead);
    } catch (const Error& error) {
      fail(error.code(), "graph: input '", self.schema.inputs[at]->name, "' ", error.what());
    }
    homes[at] = array.device();
  }
  const std::optional<DLDevice> where = device_or_none(device);
  od_graph_plan* made = nullptr;
  const GraphOptions options(where ? &*where : nullptr);
  run_released(od_graph_explain, self.graph.get(), homes.data(), static_cast<int32_t>(homes.size()),
               &options, &made);
  return describe(*GraphPlan(made));
}

nb::object preview(const GraphHandle& self, const nb::tuple& inputs, int count, nb::handle device,
                   std::optional<uint64_t> seed) {
  std::vector<View> views;
  for (const nb::handle input : inputs) views.push_back(tensor_of(input));
  const std::optional<DLDevice> where = device_or_none(device);
  const od_random_key key{sizeof(od_random_key), seed.value_or(0), 0, 0, nullptr, nullptr};
  GraphOptions options(where ? &*where : nullptr);
  options.key = seed ? &key : nullptr;
  return object_of(without_gil([&] { return self.graph.preview(views, count, options); }));
}

nb::object to_json(const GraphHandle& self) {
  const char* json = nullptr;
  run_released(od_graph_to_json, self.graph.get(), &json);
  return string_of(json);
}

// Returns the edges of the outputs.
template <class Function, class Callee>
nb::object add_call(Function function, GraphBuilder& builder, Callee* callee,
                    const od_op_desc& desc, nb::handle edges) {
  const auto inputs = numbers_of<od_edge>(edges);
  std::vector<od_edge> outputs(Items(desc.outputs).size());
  check_status(function(builder.get(), callee, inputs.data(), static_cast<int32_t>(inputs.size()),
                        outputs.data(), static_cast<int32_t>(outputs.size())));
  return tuple_of<od_edge>(outputs);
}

void bind_builder(nb::module_& module) {
  using Self = GraphBuilder&;
  nb::class_<GraphBuilder>(module, "Builder")
      .def(nb::init<>())
      .def("add_input",
           [](Self self, nb::handle name) { return self.input(c_string(name, "an input's name")); })
      .def("add_output",
           [](Self self, nb::handle name, od_edge edge) {
             self.output(c_string(name, "an output's name"), edge);
           })
      .def("add_constant",
           [](Self self, nb::handle tensor, bool adapts) {
             const View view = tensor_of(tensor);
             return without_gil(
                 [&] { return self.constant(view, adapts ? OD_CONSTANT_ADAPTS : 0); });
           })
      .def("add_node",
           [](Self self, const Handle& op, nb::handle edges) {
             od_prepared* prepared = op.ready() != nullptr ? op.ready()->prepared.get() : nullptr;
             return add_call(od_graph_add_node, self, prepared, op.op().desc(), edges);
           })
      .def("add_graph",
           [](Self self, const GraphHandle& other, nb::handle edges) {
             return add_call(od_graph_add_graph, self, other.graph.get(), other.graph.desc(),
                             edges);
           })
      .def("begin_switch", &GraphBuilder::begin_switch)
      .def("end_branch",
           [](Self self, nb::handle edges) {
             return tuple_of<od_edge>(self.end_branch(numbers_of<od_edge>(edges)));
           })
      .def("finish", [](Self self) { return make_graph(od_graph_finish, self.get()); });
}

}  // namespace

int num_traces = 0;

// A plugin's code runs as its operators end.
GraphHandle::~GraphHandle() {
  if (graph.get() != nullptr) without_gil([this] { graph = Graph(nullptr); });
}

void bind_graphs(nb::module_& module) {
  nb::class_<GraphHandle>(module, "GraphHandle")
      .def("describe", [](const GraphHandle& self) { return describe(self.graph.desc()); })
      .def("run", run_graph)
      .def("explain", explain_graph, "inputs"_a, "device"_a.none())
      .def(
          "preview",
          [](const GraphHandle& self, const nb::tuple& inputs, int count, nb::handle device,
             nb::handle seed) {
            return preview(self, inputs, count, device,
                           seed.is_none() ? std::nullopt : std::optional(nb::cast<uint64_t>(seed)));
          },
          "inputs"_a, "count"_a, "device"_a.none(), "seed"_a.none())
      .def("json", to_json)
      .def("save", [](const GraphHandle& self, const nb::bytes& path) {
        run_released(od_graph_save, self.graph.get(), path.c_str());
      });
  bind_builder(module);
  module.def("load_graph",
             [](const nb::bytes& path) { return make_graph(od_graph_load, path.c_str()); });
  module.def("graph_from_json", [](const nb::bytes& json) {
    return make_graph(od_graph_from_json, json.c_str(), json.size());
  });
  module.def("set_branch_indices",
             [](nb::handle indices) { branch_indices() = numbers_of<uint64_t>(indices); });
  module.def("count_traces", [](int change) { num_traces += change; });
}

}  // namespace od::py
