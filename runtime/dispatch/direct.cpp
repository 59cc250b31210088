#include "dispatch/direct.hpp"

#include "device/trace.hpp"
#include "dispatch/fallback.hpp"
#include "dispatch/invocation.hpp"

namespace od::rt {
namespace {

// What the tensors of a call have in common.
struct Common {
  uint32_t traits = 0;  // that the kernel must have
  bool is_new = true;   // no precedent covers it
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

struct Extent {
  uintptr_t low, high;
};

// These two return the bit of the tensor's dtype, or 0 where this path declines it.
[[gnu::noinline]] od_dtypes look_closely(const DLTensor& tensor, bool may_stride, Extent& extent,
                                         uint32_t& traits) {
  TensorInfo info;
  if (inspect(tensor, info) != nullptr || !info.plain || !info.aligned) return 0;
  if (!info.compact && !may_stride) return 0;
  if (!info.compact) traits |= OD_KERNEL_STRIDED;
  extent = {info.low, info.high};
  return info.dtype_bit & (OD_OTHER_DTYPE - 1);
}

// Passes a compact, aligned tensor of a modest size in a few instructions.
[[gnu::always_inline]] inline od_dtypes glance(const od_tensor& managed, DLDevice device,
                                               bool may_stride, Extent& extent, uint32_t& traits) {
  const DLTensor& tensor = managed.dl_tensor;
  if (managed.version.major != DLPACK_MAJOR_VERSION ||
      std::bit_cast<uint64_t>(tensor.device) != std::bit_cast<uint64_t>(device)) {
    return 0;
  }
  const auto low = reinterpret_cast<intptr_t>(tensor.data);
  const uint64_t item = tensor.dtype.bits / 8;
  // One lane, a code below 8, and whole bytes.
  const bool is_simple = (std::bit_cast<uint32_t>(tensor.dtype) &
                          std::bit_cast<uint32_t>(DLDataType{0xF8, 7, 0xFFFF})) ==
                         std::bit_cast<uint32_t>(DLDataType{0, 0, 1});
  if (is_simple && static_cast<uint32_t>(tensor.ndim) <= OD_MAX_RANK && tensor.shape != nullptr &&
      tensor.strides != nullptr && low > 0 && !is_in_buffer(device)) [[likely]] {
    uint64_t count = 1;
    uint64_t unusual = tensor.byte_offset | (low & (item - 1));
    for (int64_t axis = tensor.ndim; axis-- > 0;) {
      const auto length = static_cast<uint64_t>(tensor.shape[axis]);
      unusual |=
          ((length - 1) | count) >> 28 | (static_cast<uint64_t>(tensor.strides[axis]) ^ count);
      count *= length;
    }
    if (unusual == 0) [[likely]] {
      extent = {static_cast<uintptr_t>(low), low + count * item};
      return kBits[tensor.dtype.code][item];
    }
  }
  return look_closely(tensor, may_stride, extent, traits);
}

[[gnu::noinline]] bool is_in_place(const od_tensor* output, const od_tensor* input) {
  return same_elements(output, input);
}

bool is_like(const DLTensor& tensor, const DLTensor& model) {
  return same_shape(tensor, model.ndim, model.shape);
}

[[gnu::noinline]] bool rule_agrees(Invocation& invocation) {
  const od_call& call = invocation.call;
  const Op& op = invocation.prepared->op();
  std::array<od_shape, kMostDirectOutputs> shapes;
  std::array<od_shape*, kMostDirectOutputs> pointers;
  for (int index = 0; index < call.num_outputs; ++index) {
    od_shape& shape = shapes[index];
    pointers[index] = &shape;
    shape.size = sizeof(od_shape);
    shape.dtype = {};
    shape.ndim = OD_UNKNOWN_RANK;
    const Parameter& parameter = op.outputs().data()[index];
    if (parameter.like < 0) continue;
    const DLTensor& model = call.inputs[parameter.like]->dl_tensor;
    shape.dtype = parameter.dtype_like(model.dtype);
    shape.ndim = model.ndim;
    std::copy_n(model.shape, model.ndim, shape.dims);
  }
  // As on the other path, the rule sees no outputs.
  const od_tensor* const* outputs = std::exchange(invocation.call.outputs, nullptr);
  if (call_plugin(op.desc().shapes, &call, pointers.data()) != OD_OK || !invocation.causes.empty())
    return false;
  invocation.call.outputs = outputs;
  for (int index = 0; index < call.num_outputs; ++index) {
    const DLTensor& given = outputs[index]->dl_tensor;
    const od_shape& shape = shapes[index];
    if (!same(given.dtype, shape.dtype) || !same_shape(given, shape.ndim, shape.dims)) return false;
  }
  return true;
}

bool is_aligned(const od_call& call, uint32_t alignment) {
  const auto fits = [alignment](const od_tensor* tensor) {
    return tensor == nullptr || od_address(tensor) % alignment == 0;
  };
  return std::all_of(call.inputs, call.inputs + call.num_inputs, fits) &&
         std::all_of(call.outputs, call.outputs + call.num_outputs, fits);
}

// Not where the shape rule can see elements.
[[gnu::noinline]] void set_precedent(Prepared& prepared, const od_call& call, Common common) {
  if (common.traits != 0 || prepared.op().inputs().any(OD_ARG_HOST | OD_ARG_SETS_SHAPE)) return;
  prepared.precedent().offer(Precedent::of(call, common.dtype));
}

// Fills in the call, and returns the kernel that takes it as it is, or nullptr.
[[gnu::always_inline]] inline const od_kernel_desc* choose_kernel(Invocation& invocation,
                                                                  const od_tensor* const* inputs,
                                                                  od_tensor* const* outputs,
                                                                  Common common, DLDevice device) {
  const Op& op = invocation.prepared->op();
  od_call& call = invocation.call;
  call.inputs = inputs;
  call.outputs = outputs;
  call.num_inputs = op.inputs().size();
  call.num_outputs = op.outputs().size();
  call.batch_size = 1;
  invocation.only_sample = 0;
  if (common.is_new && op.desc().shapes != nullptr && !rule_agrees(invocation)) return nullptr;
  call.device = device;
  for (const od_kernel_desc* kernel : op.kernels()) {
    if (kernel->device_type != device.device_type || !takes_dtype(*kernel, common.dtype)) continue;
    if (!invocation.prepared->allows(*kernel)) continue;
    call.kernel_data = kernel->data;
    if (kernel->supports != nullptr && call_plugin(kernel->supports, &call) != nullptr) continue;
    const bool aligned = kernel->alignment <= 1 || is_aligned(call, kernel->alignment);
    const uint64_t asked = common.traits | OD_KERNEL_MAKES_OUTPUTS;
    if (!aligned || (kernel->traits & asked) != common.traits) return nullptr;
    if (common.is_new && invocation.prepared->precedent().get() == nullptr) {
      set_precedent(*invocation.prepared, call, common);
    }
    return kernel;
  }
  return nullptr;
}

[[gnu::always_inline]] inline void run_kernel(Invocation& invocation,
                                              const od_kernel_desc& kernel) {
  invocation.call.fallback = thread_fallback();
  invocation.is_run = true;
  invocation.finish(call_plugin(kernel.run, &invocation.call));
}

// A function of its own: behind the checks' many exits, the compiler would take it for cold code.
[[gnu::noinline]] bool run_on_host(Prepared& prepared, const od_tensor* const* inputs,
                                   od_tensor* const* outputs, Common common) {
  Invocation invocation(prepared);
  const od_kernel_desc* kernel = choose_kernel(invocation, inputs, outputs, common, {kDLCPU, 0});
  if (kernel == nullptr) return false;
  if (kernel->prepare != nullptr) {
    invocation.call.kernel_state = prepared.kernel_state(*kernel, host_device());
  }
  run_kernel(invocation, *kernel);
  return true;
}

void use_all(Queue& queue, const od_tensor* const* tensors, int count, Access access) {
  for (const od_tensor* tensor : std::span(tensors, static_cast<size_t>(count))) {
    const Tensor* owned = tensor != nullptr ? Tensor::from(tensor) : nullptr;
    if (owned != nullptr) queue.use(owned->storage(), access);
  }
}

[[gnu::noinline]] bool queue_on_device(Prepared& prepared, const od_tensor* const* inputs,
                                       od_tensor* const* outputs, Common common, DLDevice id,
                                       const od_stream* stream) {
  const Op& op = prepared.op();
  if (op.inputs().any(OD_ARG_HOST | OD_ARG_SHAPE_ONLY) || op.outputs().any(OD_ARG_HOST)) {
    return false;
  }
  Queues queues(stream, thread_blocks());
  if (!same(home_of(id), id) || !same(queues.stream_device().value_or(id), id)) return false;
  Device& device = find_device(id);
  Invocation invocation(prepared);
  const od_kernel_desc* kernel = choose_kernel(invocation, inputs, outputs, common, id);
  if (kernel == nullptr) return false;

  const KernelScope scope(device, op.name());
  Queue& queue = queues.on(device);
  if (queue.is_capturing()) return false;
  invocation.call.kernel_state = prepared.kernel_state(*kernel, device);
  use_all(queue, inputs, op.inputs().size(), Access::kRead);
  use_all(queue, outputs, op.outputs().size(), Access::kWrite);
  prepared.keep_for(queue, *kernel);
  RunServices services(queues, &queue, nullptr);
  services.describe(invocation.call);
  invocation.services = &services;
  run_kernel(invocation, *kernel);
  queue.commit();
  return true;
}

DLDevice device_of(const Prepared& prepared, const od_tensor* const* inputs, int num_inputs) {
  const od_tensor* first = num_inputs > 0 ? inputs[0] : nullptr;
  const bool tells = prepared.device() == nullptr && first != nullptr &&
                     first->version.major == DLPACK_MAJOR_VERSION;
  return tells ? first->dl_tensor.device : prepared.blank_call().device;
}

[[gnu::always_inline]] inline bool run_checked(Prepared& prepared, const od_tensor* const* inputs,
                                               od_tensor* const* outputs, Common common,
                                               DLDevice device, const od_stream* stream) {
  return device.device_type == kDLCPU
             ? same(device, {kDLCPU, 0}) && run_on_host(prepared, inputs, outputs, common)
             : queue_on_device(prepared, inputs, outputs, common, device, stream);
}

[[gnu::noinline]] bool check_and_run(Prepared& prepared, const od_tensor* const* inputs,
                                     int num_inputs, od_tensor* const* outputs, int num_outputs,
                                     const od_stream* stream) {
  const Op& op = prepared.op();
  if ((inputs == nullptr && num_inputs > 0) || (outputs == nullptr && num_outputs > 0))
    return false;

  const DLDevice device = device_of(prepared, inputs, num_inputs);
  std::array<Extent, kMostDirectInputs + kMostDirectOutputs> extents;
  Common common;
  for (int index = 0; index < num_inputs; ++index) {
    const Parameter& parameter = op.inputs().data()[index];
    if (inputs[index] == nullptr) [[unlikely]] {
      if (!parameter.is(OD_ARG_OPTIONAL)) return false;
      extents[index] = {};
      continue;
    }
    const od_dtypes dtype =
        glance(*inputs[index], device, !parameter.is(OD_ARG_HOST), extents[index], common.traits);
    if (parameter.dtypes == 0 && common.dtype == 0) common.dtype = dtype;
    if (((parameter.dtypes != 0 ? parameter.dtypes : common.dtype) & dtype) == 0) return false;
    if (parameter.like >= 0 &&
        (parameter.like >= index ||
         !is_like(inputs[index]->dl_tensor, inputs[parameter.like]->dl_tensor))) {
      return false;
    }
  }

  const bool has_rule = op.desc().shapes != nullptr;
  for (int index = 0; index < num_outputs; ++index) {
    const Parameter& parameter = op.outputs().data()[index];
    const od_tensor* output = outputs[index];
    Extent& extent = extents[num_inputs + index];
    if (output == nullptr || glance(*output, device, false, extent, common.traits) == 0 ||
        (output->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
      return false;
    }
    if (!has_rule) {
      if (parameter.like < 0) return false;
      const DLTensor& model = inputs[parameter.like]->dl_tensor;
      if (!same(output->dl_tensor.dtype, parameter.dtype_like(model.dtype))) return false;
      if (!is_like(output->dl_tensor, model)) return false;
    }
    for (int other = 0; other < num_inputs + index; ++other) {
      if (extents[other].low >= extent.high || extent.low >= extents[other].high) continue;
      if (other >= num_inputs || !is_in_place(output, inputs[other])) return false;
      common.traits |= OD_KERNEL_IN_PLACE;
    }
  }

  return run_checked(prepared, inputs, outputs, common, device, stream);
}

}  // namespace

bool suits_direct(const Op& op) {
  return op.inputs().size() <= kMostDirectInputs && op.outputs().size() <= kMostDirectOutputs &&
         !op.inputs().any(OD_ARG_VARIADIC) && !op.outputs().any(OD_ARG_VARIADIC) &&
         (op.desc().flags & OD_OP_RANDOM) == 0;
}

bool run_direct(Prepared& prepared, const od_tensor* const* inputs, int num_inputs,
                od_tensor* const* outputs, int num_outputs, const od_stream* stream) {
  const Op& op = prepared.op();
  if (num_inputs != op.inputs().size() || num_outputs != op.outputs().size()) return false;
  const Precedent* precedent = prepared.precedent().get();
  if (precedent == nullptr || inputs == nullptr || outputs == nullptr ||
      !precedent->covers(inputs, num_inputs, outputs, num_outputs)) {
    return check_and_run(prepared, inputs, num_inputs, outputs, num_outputs, stream);
  }
  return run_checked(prepared, inputs, outputs, {0, false, precedent->dtype()}, precedent->device(),
                     stream);
}

}  // namespace od::rt
