#include "dispatch/direct.hpp"

#include "dispatch/invocation.hpp"

namespace od::rt {
namespace {

constexpr int kMostInputs = 8;
constexpr int kMostOutputs = 4;

// What the tensors of a call have in common.
struct Common {
  uintptr_t address_bits = 0;
  uint64_t traits = 0;  // that the kernel must have
  od_dtypes dtype = 0;
};

// Of each plain dtype, by its code and its bytes: its bit.
constexpr auto kBits = [] {
  std::array<std::array<uint16_t, 32>, 8> bits{};
  for (const NamedDtype& known : kDtypes) {
    bits[known.dtype.code][known.dtype.bits / 8] = static_cast<uint16_t>(bit_of(known.dtype));
  }
  return bits;
}();

// What the checks need of one tensor. `dtype` is 0 where this path declines it.
struct Glance {
  uintptr_t low = 0, high = 0;
  od_dtypes dtype = 0;
  bool compact = true;
};

[[gnu::noinline]] Glance look_closely(const DLTensor& tensor) {
  Facts facts;
  if (inspect(tensor, facts) != nullptr || !facts.plain || !facts.aligned) return {};
  return {facts.low, facts.high, facts.dtype_bit & (OD_OTHER_DTYPE - 1), facts.compact};
}

// Passes a compact, aligned tensor of a modest size in a few instructions, and leaves any other to
// `inspect`.
[[gnu::always_inline]] inline Glance glance(const od_tensor* managed) {
  if (managed == nullptr || managed->version.major != DLPACK_MAJOR_VERSION) return {};
  const DLTensor& tensor = managed->dl_tensor;
  if (!same(tensor.device, {kDLCPU, 0})) return {};
  const auto [code, bits, lanes] = tensor.dtype;
  const auto address = reinterpret_cast<intptr_t>(tensor.data);
  if (static_cast<uint32_t>(tensor.ndim) > OD_MAX_RANK || tensor.shape == nullptr ||
      tensor.strides == nullptr || address <= 0 || lanes != 1 ||
      (tensor.byte_offset | (code >> 3) | (bits & 7) | (address & (bits / 8 - 1))) != 0)
      [[unlikely]] {
    return look_closely(tensor);
  }
  uint64_t count = 1;
  uint64_t unusual = 0;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    const auto extent = static_cast<uint64_t>(tensor.shape[axis]);
    unusual |= ((extent - 1) | count) >> 28 | (static_cast<uint64_t>(tensor.strides[axis]) ^ count);
    count *= extent;
  }
  if (unusual != 0) [[unlikely]]
    return look_closely(tensor);
  const auto low = static_cast<uintptr_t>(address);
  return {low, low + count * (bits / 8), kBits[code][bits / 8]};
}

bool is_like(const DLTensor& tensor, const DLTensor& model) {
  return same_shape(tensor, model.ndim, model.shape);
}

DLDataType like_dtype(const Parameter& output, const DLTensor& model) {
  return output.dtypes != 0 ? output.own_dtype : model.dtype;
}

bool rule_agrees(Invocation& invocation) {
  const od_call& call = invocation.call;
  const Op& op = invocation.prepared->op();
  std::array<od_shape, kMostOutputs> shapes;
  std::array<od_shape*, kMostOutputs> pointers;
  for (int index = 0; index < call.num_outputs; ++index) {
    od_shape& shape = shapes[index];
    pointers[index] = &shape;
    shape.size = sizeof(od_shape);
    shape.dtype = {};
    shape.ndim = OD_UNKNOWN_RANK;
    const Parameter& parameter = op.outputs().data()[index];
    if (parameter.like < 0) continue;
    const DLTensor& model = call.inputs[parameter.like]->dl_tensor;
    shape.dtype = like_dtype(parameter, model);
    shape.ndim = model.ndim;
    std::copy_n(model.shape, model.ndim, shape.dims);
  }
  // As on the other path, the rule sees no outputs.
  const od_tensor* const* outputs = std::exchange(invocation.call.outputs, nullptr);
  if (op.desc().shapes(&call, pointers.data()) != OD_OK || !invocation.causes.empty()) return false;
  invocation.call.outputs = outputs;
  for (int index = 0; index < call.num_outputs; ++index) {
    const DLTensor& given = outputs[index]->dl_tensor;
    const od_shape& shape = shapes[index];
    if (!same(given.dtype, shape.dtype) || !same_shape(given, shape.ndim, shape.dims)) return false;
  }
  return true;
}

bool run_first_kernel(Invocation& invocation, const Common& common) {
  Prepared& prepared = *invocation.prepared;
  for (const od_kernel_desc* kernel : prepared.op().kernels()) {
    if (kernel->device_type != kDLCPU || !takes_dtype(*kernel, common.dtype)) continue;
    invocation.call.kernel_data = kernel->data;
    if (kernel->supports != nullptr && kernel->supports(&invocation.call) != nullptr) continue;
    const bool aligned =
        kernel->alignment == 0 || (common.address_bits & (kernel->alignment - 1)) == 0;
    const uint64_t asked = common.traits | OD_KERNEL_MAKES_OUTPUTS;
    if (!aligned || (kernel->traits & asked) != common.traits) return false;
    if (kernel->prepare != nullptr) {
      invocation.call.kernel_state = prepared.kernel_state(*kernel, host_device());
    }
    invocation.is_run = true;
    invocation.finish(kernel->run(&invocation.call));
    return true;
  }
  return false;
}

}  // namespace

bool suits_direct(const Op& op) {
  return op.inputs().size() <= kMostInputs && op.outputs().size() <= kMostOutputs &&
         !op.inputs().any(OD_ARG_VARIADIC) && !op.outputs().any(OD_ARG_VARIADIC) &&
         (op.desc().flags & OD_OP_RANDOM) == 0;
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): one pass over the tensors is the point
bool run_direct(Prepared& prepared, const od_tensor* const* inputs, int num_inputs,
                od_tensor* const* outputs, int num_outputs) {
  const Op& op = prepared.op();
  if (num_inputs != op.inputs().size() || num_outputs != op.outputs().size()) return false;
  if ((inputs == nullptr && num_inputs > 0) || (outputs == nullptr && num_outputs > 0))
    return false;

  struct Extent {
    uintptr_t low, high;
  };
  std::array<Extent, kMostInputs + kMostOutputs> extents;
  Common common;
  for (int index = 0; index < num_inputs; ++index) {
    const Parameter& parameter = op.inputs().data()[index];
    const Glance input = glance(inputs[index]);
    extents[index] = {input.low, input.high};
    if (input.dtype == 0) [[unlikely]] {
      if (inputs[index] == nullptr && parameter.is(OD_ARG_OPTIONAL)) continue;
      return false;
    }
    if (!input.compact) [[unlikely]] {
      if (parameter.is(OD_ARG_HOST)) return false;
      common.traits |= OD_KERNEL_STRIDED;
    }
    common.address_bits |= reinterpret_cast<uintptr_t>(inputs[index]->dl_tensor.data);
    if (parameter.dtypes == 0 && common.dtype == 0) common.dtype = input.dtype;
    if (((parameter.dtypes != 0 ? parameter.dtypes : common.dtype) & input.dtype) == 0)
      return false;
    if (parameter.like >= index) return false;
    if (parameter.like >= 0 &&
        !is_like(inputs[index]->dl_tensor, inputs[parameter.like]->dl_tensor)) {
      return false;
    }
  }

  const bool has_rule = op.desc().shapes != nullptr;
  for (int index = 0; index < num_outputs; ++index) {
    const Parameter& parameter = op.outputs().data()[index];
    const od_tensor* output = outputs[index];
    const Glance facts = glance(output);
    if (facts.dtype == 0 || !facts.compact ||
        (output->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
      return false;
    }
    common.address_bits |= facts.low;
    if (!has_rule) {
      if (parameter.like < 0) return false;
      const DLTensor& model = inputs[parameter.like]->dl_tensor;
      if (!same(output->dl_tensor.dtype, like_dtype(parameter, model))) return false;
      if (!is_like(output->dl_tensor, model)) return false;
    }
    for (int other = 0; other < num_inputs + index; ++other) {
      if (extents[other].low >= facts.high || facts.low >= extents[other].high) continue;
      if (other >= num_inputs || !same_elements(output, inputs[other])) return false;
      common.traits |= OD_KERNEL_IN_PLACE;
    }
    extents[num_inputs + index] = {facts.low, facts.high};
  }

  Invocation invocation(prepared);
  invocation.call.inputs = inputs;
  invocation.call.outputs = outputs;
  invocation.call.num_inputs = num_inputs;
  invocation.call.num_outputs = num_outputs;
  invocation.call.batch_size = 1;
  invocation.only_sample = 0;
  return (!has_rule || rule_agrees(invocation)) && run_first_kernel(invocation, common);
}

}  // namespace od::rt
