#include "run/runner.hpp"

#include <numeric>

#include "console.hpp"
#include "run/explain.hpp"

namespace od::cli {

Tensor Runner::download(Tensor tensor, std::string_view what) const {
  if (same(tensor.device(), kCpu)) return tensor;
  Tensor moved = tensor.to(kCpu);
  if (explains_) print(explain_transfer(what, tensor.bytes(), tensor.device(), kCpu));
  return moved;
}

std::vector<Tensor> Runner::run(const Program& program, const std::vector<Tensor>& inputs,
                                const Subject& subject) const {
  std::vector<Batch> batches(Items(program.graph.desc().inputs).size());
  for (size_t at = 0; at < inputs.size(); ++at)
    batches[program.inputs[at].index].push_back(inputs[at]);
  std::vector<uint64_t> indices(program.batch_size);
  std::iota(indices.begin(), indices.end(), subject.first_index);

  const od_random_key key{sizeof(od_random_key), seed_.value_or(0), 0, 0, indices.data(), nullptr};
  od_graph_plan* account = nullptr;
  GraphOptions options(&program.device);
  options.fallback = fallback_;
  options.flags = OD_GRAPH_LEAVE_OUTPUTS;
  options.key = seed_ ? &key : nullptr;
  options.account = explains_ ? &account : nullptr;
  std::vector<Tensor> outputs;
  if (program.is_preview) {
    outputs.push_back(program.graph.preview({inputs.begin(), inputs.end()}, preview_, options));
  } else {
    outputs = program.graph.run_batch(batches, options);
  }
  outputs.resize(program.outputs.size());
  if (const GraphPlan plan{account}) print(explain_run(*plan, subject.file));
  return outputs;
}

}  // namespace od::cli
