#include "graph/graph.hpp"

#include "graph/crops.hpp"
#include "graph/file.hpp"

namespace od::rt {

Graph::Graph(Definition definition)
    : definition_(std::move(definition)), optimised_(with_early_crops(definition_)) {
  if (definition_.outputs.empty()) fail(OD_ERROR_VALUE, "the graph has no outputs");
  describe();
}

void Graph::describe() {
  struct Uses {
    od_dtypes dtypes = in_full(OD_ANY_DTYPE);
    bool on_host = false, on_device = false;
  };
  std::vector<Uses> uses(definition_.values.size());
  for (const Definition::Node& node : definition_.nodes) {
    if (node.is_call()) desc_.flags |= node.op().desc().flags & (OD_OP_RANDOM | OD_OP_RETAINS);
    node.each_input([&](od_edge value, const Parameter& parameter) {
      uses[value].dtypes &=
          in_full(parameter.dtypes != 0 ? parameter.dtypes : node.op().call_dtypes());
      uses[value].on_host |= parameter.is(OD_ARG_HOST);
      uses[value].on_device |= parameter.follows_kernel();
    });
  }
  for (const od_edge input : definition_.inputs) {
    const auto [dtypes, on_host, on_device] = uses[input];
    const std::string& name = definition_.values[input].name;
    if (dtypes == 0)
      fail(OD_ERROR_TYPE, "no dtype suits all the nodes that take input '", name, "'");
    arguments_.push_back({sizeof(od_arg_desc), name.c_str(), "", dtypes, nullptr,
                          on_host && !on_device ? uint64_t{OD_ARG_HOST} : 0, nullptr, nullptr});
  }
  for (const auto& [name, edge] : definition_.outputs) {
    const Definition::Value& value = definition_.values[edge];
    od_arg_desc& output = arguments_.emplace_back(
        od_arg_desc{sizeof(od_arg_desc), name.c_str(), "", 0, nullptr, 0, nullptr, nullptr});
    if (value.is_host_side) output.flags |= OD_ARG_HOST;
    if (value.is_per_batch) output.flags |= OD_ARG_PER_BATCH;
    if (value.producer < 0 || !definition_.nodes[value.producer].is_call()) continue;
    const Definition::Node& node = definition_.nodes[value.producer];
    output.dtypes = node.op().outputs()[edge - node.outputs.front()].dtypes;
  }
  for (const od_arg_desc& argument : arguments_) lists_.push_back(&argument);
  lists_.insert(lists_.begin() + std::ssize(definition_.inputs), nullptr);
  lists_.push_back(nullptr);

  static constexpr const void* kEmpty = nullptr;
  desc_.name = "graph";
  desc_.doc = "";
  desc_.version = 1;
  desc_.inputs = lists_.data();
  desc_.outputs = &lists_[definition_.inputs.size() + 1];
  desc_.attrs = reinterpret_cast<const od_attr_desc* const*>(&kEmpty);
  desc_.kernels = reinterpret_cast<const od_kernel_desc* const*>(&kEmpty);
  desc_.examples = reinterpret_cast<const od_example_desc* const*>(&kEmpty);
}

Device& Graph::default_device(std::span<Device* const> inputs) const {
  for (Device* device : inputs) {
    if (!device->is_host()) return *device;
  }
  for (const Definition::Node& node : definition_.nodes) {
    Device* named = node.named_device();
    if (named != nullptr && !named->is_host()) return *named;
  }
  return host_device();
}

const Schedule& Graph::schedule(const RunDevices& devices) const {
  const Schedule* made =
      schedules_.find([&](const Schedule& one) { return one.devices == devices; });
  return made != nullptr ? *made : schedules_.add(optimised_, devices);
}

const std::string& Graph::json() const {
  const std::string* made = texts_.find([](const std::string& /*text*/) { return true; });
  return made != nullptr ? *made : texts_.add(write_graph(definition_));
}

}  // namespace od::rt
