// What a graph consists of. Values are referred to by their index.
#pragma once

#include <opdock/graph.h>

#include <memory>
#include <string>
#include <vector>

#include "dispatch/prepared.hpp"
#include "graph/constant.hpp"

namespace od::rt {

// The samples that a switch sends one way; by default, all samples.
struct Branch {
  od_edge split = OD_NO_EDGE;  // the output of the switch's first node
  int number = 0;

  explicit operator bool() const { return split != OD_NO_EDGE; }
  auto operator<=>(const Branch&) const = default;
};

// The nodes of a switch's branches lie among the others. Before them a split notes each sample's
// branch, and after them a merge for each result takes the value of that branch.
struct Definition {
  struct Value {
    std::string name;
    std::shared_ptr<const Constant> constant = nullptr;
    int producer = -1;          // a node's index
    bool is_host_side = false;  // as its producer declares it
    bool is_per_batch = false;
    Branch branch = {};  // only its samples have the value
    int branches = 0;    // of a split's output
  };

  struct Node {
    enum class Kind : uint8_t { kCall, kSplit, kMerge };

    uint32_t id;
    int index;                             // among the nodes as they were added
    Ref<Prepared> prepared;                // of a call
    std::vector<od_edge> inputs, outputs;  // a merge takes the split, and a value for each branch
    bool runs_once;                        // for a batch, since what it takes is per batch
    Branch branch = {};
    Kind kind = Kind::kCall;
    bool finds_only_shapes = false;
    bool stays_on_host = false;  // a split, or a merge of host-side values

    [[nodiscard]] bool is_call() const { return kind == Kind::kCall; }
    [[nodiscard]] Op& op() const { return prepared->op(); }
    [[nodiscard]] Device* named_device() const { return is_call() ? prepared->device() : nullptr; }
    [[nodiscard]] bool uses_device() const {
      return is_call() ? !finds_only_shapes && op().uses_device() : !stays_on_host;
    }
    [[nodiscard]] std::string name() const {
      return is_call() ? op().name() : (kind == Kind::kSplit ? "switch" : "merge");
    }
    [[nodiscard]] std::string label() const { return text(name(), " (node ", id, ")"); }

    [[nodiscard]] const Parameter& parameter(int input) const {
      static constexpr Parameter kOnHost{"index", OD_ANY_DTYPE, OD_ARG_HOST, -1, {}};
      static constexpr Parameter kMerged{"value", OD_ANY_DTYPE, 0, -1, {}};
      if (is_call()) return op().inputs()[input];
      return input == 0 || stays_on_host ? kOnHost : kMerged;
    }
    // The samples of which it reads that input.
    [[nodiscard]] Branch branch_of(int input) const {
      return kind == Kind::kMerge && input > 0 ? Branch{inputs[0], input - 1} : branch;
    }

    // Calls visit(value, parameter) for each input that is given.
    template <class Visit>
    void each_input(const Visit& visit) const {
      for (int at = 0; at < std::ssize(inputs); ++at) {
        if (inputs[at] != OD_NO_EDGE) visit(inputs[at], parameter(at));
      }
    }
  };

  struct Output {
    std::string name;
    od_edge value;
  };

  // Whether each sample of `inner` is one of `outer`.
  [[nodiscard]] bool is_within(Branch inner, Branch outer) const {
    while (inner && inner != outer) inner = values[inner.split].branch;
    return inner == outer;
  }

  std::vector<Value> values;
  std::vector<od_edge> inputs;
  std::vector<Node> nodes;  // each after those that it depends on
  std::vector<Output> outputs;
};

}  // namespace od::rt
