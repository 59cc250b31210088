// What a graph consists of. Values are referred to by their index.
#pragma once

#include <opdock/graph.h>

#include <memory>
#include <string>
#include <vector>

#include "dispatch/prepared.hpp"
#include "graph/constant.hpp"

namespace od::rt {

struct Definition {
  struct Value {
    std::string name;
    std::shared_ptr<const Constant> constant = nullptr;
    int producer = -1;          // a node's index
    bool is_host_side = false;  // as its producer declares it
    bool is_per_batch = false;
  };

  struct Node {
    uint32_t id;
    int index;  // among the nodes as they were added
    Ref<Prepared> prepared;
    std::vector<od_edge> inputs, outputs;
    bool runs_once;  // for a batch, since what it takes is per batch
    bool finds_only_shapes = false;

    [[nodiscard]] Op& op() const { return prepared->op(); }
    [[nodiscard]] bool uses_device() const { return !finds_only_shapes && op().uses_device(); }
    [[nodiscard]] std::string label() const { return text(op().name(), " (node ", id, ")"); }

    // Calls visit(value, parameter) for each input that is given.
    template <class Visit>
    void each_input(const Visit& visit) const {
      for (int at = 0; at < std::ssize(inputs); ++at) {
        if (inputs[at] != OD_NO_EDGE) visit(inputs[at], op().inputs()[at]);
      }
    }
  };

  struct Output {
    std::string name;
    od_edge value;
  };

  std::vector<Value> values;
  std::vector<od_edge> inputs;
  std::vector<Node> nodes;  // each after those that it depends on
  std::vector<Output> outputs;
};

}  // namespace od::rt
