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

// Files are coded on the host, so a codec that stays there is not a fallback.
DLDevice place(const od_op_desc& op, DLDevice wanted) {
  const std::string_view name = op.name;
  if (name != kDecode && name != kEncode) return wanted;
  const auto runs_there = [&](const od_kernel_desc* kernel) {
    return kernel->device_type == wanted.device_type;
  };
  return std::ranges::any_of(Items(op.kernels), runs_there) ? wanted : kCpu;
}

Step prepare_step(std::string_view part, DLDevice wanted, uint32_t position) {
  const size_t start = part.find_first_not_of(kSpace);
  if (start == std::string_view::npos) {
    misuse("step ", position + 1, " of the chain is empty; expected an operator's name");
  }
  const size_t end = std::min(part.find_first_of(kSpace, start), part.size());
  return from_command_line([&] {
    const Operator op{std::string(part.substr(start, end - start))};
    const DLDevice device = place(op.desc(), wanted);
    return Step{Prepared(op, std::string(part.substr(end)), &device), device, position, 1, {}, {}};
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

// The first `count` arguments, the last repeating, each with its samples in turn.
std::vector<Slot> lay_out(Args args, size_t count, size_t batch_size) {
  std::vector<Slot> slots;
  for (size_t index = 0; index < count; ++index) {
    const od_arg_desc* arg = args.begin()[std::min(index, args.size() - 1)];
    const size_t samples = (arg->flags & OD_ARG_PER_BATCH) != 0 ? 1 : batch_size;
    for (size_t sample = 0; sample < samples; ++sample) slots.push_back({arg, index, sample});
  }
  return slots;
}

// `source` says where the `count` tensors come from.
void bind_inputs(Step& step, size_t count, const std::string& source) {
  const od_op_desc& op = step.prepared.desc();
  const Args args(op.inputs);
  const Arity arity(args);
  // An operator with a per-batch output takes what it is given as the samples of a batch.
  const size_t required = std::max(arity.least, std::min<size_t>(args.size(), 1));
  const size_t for_one = lay_out(args, required, 1).size();
  const size_t per_sample = lay_out(args, required, 2).size() - for_one;
  if (count_with(Args(op.outputs), OD_ARG_PER_BATCH) != 0 && per_sample != 0) {
    if (count < for_one || (count - for_one) % per_sample != 0) {
      misuse(op.name, " takes a batch of one or more samples, with ", count_of(per_sample, "input"),
             " each (", argument_list(args), "), but ", source);
    }
    step.batch_size = 1 + (count - for_one) / per_sample;
    step.inputs = lay_out(args, required, step.batch_size);
    return;
  }
  if (count < arity.least || count > arity.most) {
    misuse(op.name, " takes ", arity.describe("input"), " (", argument_list(args), "), but ",
           source);
  }
  step.inputs = lay_out(args, count, 1);
}

// A variadic output stands for as many tensors as are wanted.
void bind_outputs(Step& step, size_t wanted) {
  const Args args(step.prepared.desc().outputs);
  const Arity arity(args);
  size_t count = arity.most == kAnyNumber ? arity.least : arity.most;
  step.outputs = lay_out(args, count, step.batch_size);
  while (step.outputs.size() < wanted && count < arity.most) {
    step.outputs = lay_out(args, ++count, step.batch_size);
  }
}

}  // namespace

std::vector<Step> plan_chain(std::string_view chain, DLDevice device, Counts files) {
  std::vector<Step> steps;
  for (const std::string_view part : split_chain(chain)) {
    steps.push_back(prepare_step(part, device, static_cast<uint32_t>(steps.size())));
  }
  bind_inputs(steps.front(), files.inputs, "the command names " + count_of(files.inputs, "file"));
  for (size_t at = 1; at < steps.size(); ++at) {
    Step& before = steps[at - 1];
    bind_outputs(before, Arity(Args(steps[at].prepared.desc().inputs)).least);
    bind_inputs(steps[at], before.outputs.size(),
                text(before.name(), " gives ", before.outputs.size()));
  }
  Step& last = steps.back();
  bind_outputs(last, files.outputs);
  if (last.outputs.size() != files.outputs) {
    misuse(last.name(), " gives ", count_of(last.outputs.size(), "output"), " (",
           argument_list(Args(last.prepared.desc().outputs)), "), but the command names ",
           count_of(files.outputs, "file"), " with -o");
  }
  return steps;
}

Step plan_codec(const char* name, const std::string& attrs) {
  Step step = prepare_step(text(name, " ", attrs), kCpu, 0);
  bind_inputs(step, 1, "a file is one");
  bind_outputs(step, 1);
  return step;
}

}  // namespace od::cli
