#include "run/chain.hpp"

#include "failure.hpp"
#include "inspect/vocabulary.hpp"

namespace od::cli {
namespace {

using Args = Items<od_arg_desc>;

constexpr std::string_view kSpace = " \t\r\n";
constexpr size_t kAnyNumber = SIZE_MAX;

std::vector<std::string_view> split_chain(std::string_view chain) {
  std::vector<std::string_view> parts;
  bool is_quoted = false;
  size_t start = 0;
  for (size_t at = 0; at < chain.size(); ++at) {
    if (chain[at] == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted && chain[at] == '\\') {
      ++at;
    } else if (!is_quoted && chain[at] == '|') {
      parts.push_back(chain.substr(start, at - start));
      start = at + 1;
    }
  }
  if (is_quoted) misuse("step ", parts.size() + 1, " of the chain has an unclosed quote");
  parts.push_back(chain.substr(start));
  return parts;
}

// A step runs on the device if it can. The graph places the others, as fallbacks; but files are
// coded on the host, so a codec that stays there is none.
const DLDevice* place(const od_op_desc& op, const DLDevice& wanted) {
  const auto runs_there = [&](const od_kernel_desc* kernel) {
    return kernel->device_type == wanted.device_type;
  };
  if (std::ranges::any_of(Items(op.kernels), runs_there)) return &wanted;
  const std::string_view name = op.name;
  return name == kDecode || name == kEncode ? &kCpu : nullptr;
}

Prepared prepare_step(std::string_view part, const DLDevice& wanted, size_t position) {
  const size_t start = part.find_first_not_of(kSpace);
  if (start == std::string_view::npos) {
    misuse("step ", position + 1, " of the chain is empty; expected an operator's name");
  }
  const size_t end = std::min(part.find_first_of(kSpace, start), part.size());
  return from_command_line([&] {
    const Operator op{std::string(part.substr(start, end - start))};
    return Prepared(op, std::string(part.substr(end)), place(op.desc(), wanted));
  });
}

size_t count_with(Args args, uint64_t flags) {
  return std::ranges::count_if(args, [=](const auto* arg) { return (arg->flags & flags) != 0; });
}

// How many tensors a list of arguments stands for.
struct Arity {
  explicit Arity(Args args)
      : least(args.size() - count_with(args, OD_ARG_OPTIONAL)),
        most(count_with(args, OD_ARG_VARIADIC) != 0 ? kAnyNumber : args.size()) {}

  [[nodiscard]] std::string describe(const char* noun) const {
    if (most == kAnyNumber) return text(least, " or more ", noun, "s");
    return text(least == most ? "" : text(least, " to "), count_of(most, noun));
  }

  size_t least, most;
};

// The first `count` arguments, the last repeating.
std::vector<const od_arg_desc*> first_of(Args args, size_t count) {
  std::vector<const od_arg_desc*> list(count);
  for (size_t at = 0; at < count; ++at) list[at] = args.begin()[std::min(at, args.size() - 1)];
  return list;
}

// Those of a variadic are numbered.
std::string name_at(Args args, size_t index) {
  const od_arg_desc& arg = *args.begin()[std::min(index, args.size() - 1)];
  return (arg.flags & OD_ARG_VARIADIC) != 0 ? text(arg.name, "_", index) : arg.name;
}

// `source` says where the `count` tensors come from.
void check_inputs(const od_op_desc& op, size_t count, const std::string& source) {
  const Args args(op.inputs);
  const Arity arity(args);
  if (count >= arity.least && count <= arity.most) return;
  misuse(op.name, " takes ", arity.describe("input"), " (", argument_list(args), "), but ", source);
}

// A variadic output stands for as many tensors as are wanted.
size_t count_outputs(const od_op_desc& op, size_t wanted, size_t batch_size) {
  const Args args(op.outputs);
  const Arity arity(args);
  size_t count = arity.most == kAnyNumber ? arity.least : arity.most;
  while (count < arity.most && lay_out(first_of(args, count), batch_size).size() < wanted) ++count;
  return count;
}

std::string format_of(const Prepared& step) {
  if (std::string_view(step.desc().name) != kEncode) return "";
  const Items attrs(od_prepared_attrs(step.get()));
  return (*std::ranges::find_if(
              attrs, [](const od_value* attr) { return std::string_view(attr->name) == "format"; }))
      ->text;
}

Program join(const std::vector<Prepared>& steps, DLDevice device, const Counts& files) {
  const od_op_desc& first = steps.front().desc();
  const od_op_desc& last = steps.back().desc();
  const Args taken(first.inputs);
  // With a per-batch output anywhere, the files are the samples of a batch.
  const bool is_batch = taken.size() > 0 && std::ranges::any_of(steps, [](const Prepared& step) {
                          return count_with(Args(step.desc().outputs), OD_ARG_PER_BATCH) != 0;
                        });
  if (!is_batch) check_inputs(first, files.inputs, files.describe_inputs());
  const auto inputs =
      first_of(taken, is_batch ? std::max<size_t>(Arity(taken).least, 1) : files.inputs);
  const size_t batch_size = is_batch ? batch_size_for(inputs, files.inputs, first.name) : 1;

  GraphBuilder builder;
  std::vector<od_edge> edges(inputs.size());
  for (size_t at = 0; at < edges.size(); ++at) edges[at] = builder.input(name_at(taken, at));
  for (size_t at = 0; at < steps.size(); ++at) {
    const od_op_desc& op = steps[at].desc();
    if (at > 0)
      check_inputs(op, edges.size(), text(steps[at - 1].desc().name, " gives ", edges.size()));
    const size_t count = at + 1 < steps.size()
                             ? count_outputs(op, Arity(Args(steps[at + 1].desc().inputs)).least, 1)
                             : count_outputs(op, files.outputs.value_or(1), batch_size);
    edges =
        from_command_line([&] { return builder.node(steps[at], edges, static_cast<int>(count)); });
  }
  for (size_t at = 0; at < edges.size(); ++at)
    builder.output(name_at(Args(last.outputs), at), edges[at]);
  // A graph has an output, though a chain may end in a step that only writes or prints.
  if (edges.empty())
    builder.output("none", builder.constant(Tensor::empty({dtype_of<uint8_t>(), {0}})));

  Program program{builder.finish(),       device, batch_size, lay_out(inputs, batch_size), {},
                  format_of(steps.back())};
  program.outputs = lay_out({program.graph.desc().outputs, edges.size()}, batch_size);
  if (files.outputs && program.outputs.size() != *files.outputs) {
    misuse(last.name, " gives ", count_of(program.outputs.size(), "output"), " (",
           argument_list(Args(last.outputs)), "), but the command names ",
           count_of(*files.outputs, "file"), " with -o");
  }
  return program;
}

}  // namespace

Program plan_chain(std::string_view chain, DLDevice device, Counts files) {
  std::vector<Prepared> steps;
  for (const std::string_view part : split_chain(chain)) {
    steps.push_back(prepare_step(part, device, steps.size()));
  }
  return join(steps, device, files);
}

Program plan_codec(const char* name, const std::string& attrs) {
  std::vector<Prepared> steps;
  steps.push_back(prepare_step(text(name, " ", attrs), kCpu, 0));
  return join(steps, kCpu, {1, 1});
}

}  // namespace od::cli
