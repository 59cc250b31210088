#include <queue>
#include <unordered_map>

#include "graph/builder.hpp"
#include "graph/file.hpp"
#include "graph/file_values.hpp"
#include "registry/packages.hpp"
#include "support/failure.hpp"
#include "support/names.hpp"

namespace od::rt {
namespace {

template <class Body>
auto about(const std::string& subject, const Body& body) {
  try {
    return body();
  } catch (...) {
    throw Failure::current().about(subject);
  }
}

class Reader {
 public:
  Reader(const Json& document, const od_host& host) : file_(document), host_(host) {}

  Definition read() && {
    check_format();
    file_.allow_only({"format", "version", "plugins", "inputs", "constants", "nodes", "outputs"});
    each_entry("plugins", [&](const Fields& fields) {
      fields.allow_only({"name", "version", "operators"});
      const std::string plugin =
          text("plugin '", fields.string("name"), "', version ", fields.string("version"));
      for (const Json& op : fields.list("operators"))
        plugins_[string_of(op, "an operator")] = plugin;
    });
    for (const Json& input : file_.list("inputs")) {
      const std::string& name = string_of(input, "an input");
      declare(name).edge = builder_.add_input(name);
    }
    each_entry("constants", [&](const Fields& fields) {
      const std::string& name = fields.string("name");
      declare(name).edge = builder_.add_constant(read_constant(fields), name);
    });
    list_nodes();
    for (const size_t index : sorted_nodes())
      about(nodes_[index].label, [&] { add_node(nodes_[index]); });
    each_entry("outputs", [&](const Fields& fields) {
      fields.allow_only({"name", "value"});
      builder_.add_output(fields.string("name"), find(fields.string("value")).edge);
    });
    return builder_.definition();
  }

 private:
  struct Named {
    od_edge edge = OD_NO_EDGE;
    int producer = -1;
  };
  struct Listed {
    Fields fields;
    std::string label;
    std::vector<std::string> outputs = {};
    std::vector<const Named*> inputs = {};    // null where one is left out
    std::vector<std::string> variables = {};  // the attributes that the last inputs are for
    const Named* subject = nullptr;           // a switch's index, or a merge's switch
    const Named* split = nullptr;             // of its branch

    // All that must come before it.
    [[nodiscard]] std::vector<const Named*> needs() const {
      std::vector<const Named*> all = inputs;
      all.insert(all.end(), {subject, split});
      return all;
    }
  };

  // The version comes first: a newer one may have any fields.
  void check_format() const {
    const Json* format = file_.find("format");
    if (format == nullptr || !is_text(*format, kGraphFormat)) {
      fail(OD_ERROR_DATA, "it is not a graph: field 'format' is not \"", kGraphFormat, "\"");
    }
    const uint32_t version = file_.count("version");
    if (version == 0) refuse_json("field 'version'", file_.get("version"), "1 or more");
    if (version > kGraphFormatVersion) {
      fail(OD_ERROR_VERSION, "it has format version ", version, ", from a newer opdock; this one, ",
           OPDOCK_VERSION, ", reads up to version ", kGraphFormatVersion);
    }
  }

  template <class Visit>
  void each_entry(const char* list, const Visit& visit) const {
    size_t index = 0;
    for (const Json& entry : file_.list(list)) {
      about(text(list, "[", index++, "]"), [&] { visit(Fields(entry)); });
    }
  }

  Named& declare(const std::string& name) {
    if (name.empty()) fail(OD_ERROR_DATA, "a value has an empty name");
    const auto [entry, is_new] = names_.try_emplace(name);
    if (!is_new) fail(OD_ERROR_DATA, "two values are named '", name, "'");
    return entry->second;
  }

  [[nodiscard]] const Named& find(const std::string& name) const {
    const auto found = names_.find(name);
    if (found == names_.end()) fail(OD_ERROR_DATA, "no input, constant or node gives '", name, "'");
    return found->second;
  }

  void list_nodes() {
    if (const size_t count = file_.list("nodes").size(); count > kMostNodes) {
      fail(OD_ERROR_DATA, "it has ", count, " nodes, over the limit of ", kMostNodes);
    }
    std::unordered_set<uint32_t> ids;
    each_entry("nodes", [&](const Fields& fields) {
      // A misspelt field that the label needs should be named as such.
      const char* joint = joint_of(fields);
      if (fields.find("id") == nullptr || (joint == nullptr && fields.find("op") == nullptr))
        check_fields(fields);
      const uint32_t id = fields.count("id");
      if (!ids.insert(id).second) fail(OD_ERROR_DATA, "two nodes have id ", id);
      nodes_.push_back(
          {fields, text(joint != nullptr ? joint : fields.string("op"), " (node ", id, ")")});
    });
    for (Listed& node : nodes_) {
      about(node.label, [&] {
        check_fields(node.fields);
        for (const Json& output : node.fields.list("outputs")) {
          declare(node.outputs.emplace_back(string_of(output, "an output"))).producer =
              static_cast<int>(&node - nodes_.data());
        }
      });
    }
    for (Listed& node : nodes_) {
      about(node.label, [&] {
        for (const Json& input : node.fields.list("inputs")) {
          node.inputs.push_back(input.is_null() ? nullptr : &find(string_of(input, "an input")));
        }
        list_variables(node);
        if (const char* joint = joint_of(node.fields))
          node.subject = &find(node.fields.string(joint));
        if (node.fields.find("branch") != nullptr) node.split = &find(branch_of(node.fields).first);
      });
    }
  }

  void list_variables(Listed& node) {
    const Json* variables = node.fields.find("variables");
    if (variables == nullptr) return;
    if (!variables->is_object()) fail(OD_ERROR_DATA, "'variables' is not an object");
    for (const auto& [name, value] : variables->get_ref<const Json::object_t&>()) {
      node.inputs.push_back(&find(string_of(value, "a variable's value")));
      node.variables.push_back(name);
    }
  }

  static std::vector<od_edge> edges_of(const Listed& node, const Parameters& parameters) {
    const size_t listed = node.inputs.size() - node.variables.size();
    if (parameters.has_variables() && std::cmp_greater(listed, parameters.declared()))
      fail(OD_ERROR_DATA, "it has ", listed, " inputs; expected at most ", parameters.declared());
    std::vector<od_edge> edges(listed);
    for (size_t at = 0; at < listed; ++at)
      edges[at] = node.inputs[at] != nullptr ? node.inputs[at]->edge : OD_NO_EDGE;
    for (size_t at = listed; const std::string& name : node.variables) {
      const int index = parameters.index_of(name);
      if (index < parameters.declared())
        fail(OD_ERROR_DATA, "the operator has no variable attribute '", name, "'");
      edges.resize(parameters.size(), OD_NO_EDGE);
      edges[index] = node.inputs[at++]->edge;
    }
    return edges;
  }

  // "switch" or "merge", or null for a call.
  static const char* joint_of(const Fields& node) {
    if (node.find("switch") != nullptr) return "switch";
    return node.find("merge") != nullptr ? "merge" : nullptr;
  }

  void check_fields(const Fields& node) const {
    if (file_.count("version") < 2 && (joint_of(node) != nullptr || node.find("branch") != nullptr))
      fail(OD_ERROR_DATA, "a switch needs format version 2");
    if (node.find("switch") != nullptr)
      return node.allow_only({"id", "branch", "switch", "branches", "outputs"});
    if (node.find("merge") != nullptr) return node.allow_only({"id", "merge", "inputs", "outputs"});
    node.allow_only({"id", "branch", "op", "version", "inputs", "variables", "outputs",
                     "attributes", "device"});
  }

  static std::pair<std::string, int> branch_of(const Fields& node) {
    const Json::array_t& pair = node.list("branch");
    if (pair.size() != 2 || !pair[1].is_number_unsigned() || pair[1].get<uint64_t>() > kMostNodes)
      refuse_json("field 'branch'", node.get("branch"), "a switch's name and a branch's number");
    return {string_of(pair[0], "a switch's name"), pair[1].get<int>()};
  }

  static int producer_of(const Named* input) { return input != nullptr ? input->producer : -1; }

  // In the file's order, as far as their inputs allow.
  [[nodiscard]] std::vector<size_t> sorted_nodes() const {
    std::vector<std::vector<size_t>> users(nodes_.size());
    std::vector<size_t> awaited(nodes_.size());
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
    for (size_t at = 0; at < nodes_.size(); ++at) {
      for (const Named* input : nodes_[at].needs()) {
        if (producer_of(input) < 0) continue;
        users[input->producer].push_back(at);
        ++awaited[at];
      }
      if (awaited[at] == 0) ready.push(at);
    }
    std::vector<size_t> order;
    while (!ready.empty()) {
      order.push_back(ready.top());
      ready.pop();
      for (const size_t user : users[order.back()]) {
        if (--awaited[user] == 0) ready.push(user);
      }
    }
    if (order.size() < nodes_.size()) refuse_cycle(awaited);
    return order;
  }

  // Each node that is left awaits another, so following those comes round.
  [[noreturn]] void refuse_cycle(const std::vector<size_t>& awaited) const {
    constexpr int kMostShown = 8;
    const auto cause_of = [&](size_t node) -> size_t {
      const std::vector<const Named*> needs = nodes_[node].needs();
      return (*std::ranges::find_if(needs,
                                    [&](const Named* input) {
                                      return producer_of(input) >= 0 &&
                                             awaited[input->producer] != 0;
                                    }))
          ->producer;
    };
    size_t first = std::ranges::max_element(awaited) - awaited.begin();
    for (std::vector<bool> is_seen(nodes_.size()); !is_seen[first]; first = cause_of(first)) {
      is_seen[first] = true;
    }
    std::string way;
    size_t node = first;
    for (int shown = 0; shown == 0 || (node != first && shown < kMostShown); ++shown) {
      node = cause_of(node);
      way += text(shown == 0 ? " needs " : ", which needs ", nodes_[node].label);
    }
    fail(OD_ERROR_DATA, "there is a cycle: ", nodes_[first].label, way,
         node != first ? ", and so on" : "");
  }

  void add_joint(const Listed& node) {
    if (node.outputs.size() != 1)
      fail(OD_ERROR_DATA, "it has ", node.outputs.size(), " outputs; expected one");
    std::vector<od_edge> values;
    values.reserve(node.inputs.size());
    for (const Named* input : node.inputs)
      values.push_back(input != nullptr ? input->edge : OD_NO_EDGE);
    const uint32_t id = node.fields.count("id");
    const std::string& name = node.outputs[0];
    names_[name].edge =
        node.fields.find("switch") != nullptr
            ? builder_.add_split(id, node.subject->edge, node.fields.count("branches"), name)
            : builder_.add_merge(id, node.subject->edge, values, name);
  }

  [[nodiscard]] Ref<Op> find_op(const std::string& name) const try {
    return find_or_load_op(name, host_);
  } catch (const Error& error) {
    const auto plugin = plugins_.find(name);
    if (error.code() != OD_ERROR_NOT_FOUND || plugin == plugins_.end()) throw;
    fail(error.code(), "unknown operator '", name, "'; install or load ", plugin->second,
         ", with which the graph was saved");
  }

  void add_node(const Listed& node) {
    builder_.enter(node.split != nullptr ? Branch{node.split->edge, branch_of(node.fields).second}
                                         : Branch());
    if (node.subject != nullptr) return add_joint(node);
    const Ref<Op> op = find_op(node.fields.string("op"));
    const uint32_t version = node.fields.count("version");
    if (version > op->desc().version) {
      fail(OD_ERROR_VERSION, "the operator is too old: the graph needs version ", version,
           ", and plugin '", op->plugin().name(), "' has version ", op->desc().version);
    }
    Device* device = node.fields.find("device") != nullptr
                         ? &find_device(node.fields.string("device"))
                         : nullptr;
    const Ref<Prepared> prepared = Prepared::make(
        *op, read_attributes(op->desc(), version, node.fields.find("attributes")), device, host_);
    const auto outputs = builder_.add_node(node.fields.count("id"), *prepared,
                                           edges_of(node, op->inputs()), node.outputs);
    for (size_t at = 0; at < outputs.size(); ++at) names_[node.outputs[at]].edge = outputs[at];
  }

  const Fields file_;
  const od_host& host_;
  Builder builder_;
  std::unordered_map<std::string, Named> names_;
  std::unordered_map<std::string, std::string> plugins_;  // by operator, as an error names them
  std::vector<Listed> nodes_;
};

}  // namespace

Definition read_graph(std::string_view json, const od_host& host) {
  if (json.size() > kLargestGraphFile) fail(OD_ERROR_DATA, "it is over the limit of 16 MiB");
  const Document document(json);
  return Reader(document.root(), host).read();
}

}  // namespace od::rt
