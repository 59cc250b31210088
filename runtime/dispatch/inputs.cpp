#include "dispatch/inputs.hpp"

namespace od::rt {
namespace {

constexpr int64_t kLargestBatch = int64_t{1} << 31;

int checked_rows(const Op& op, int64_t batch_size, const od_tensor* const* tensors, int count) {
  if (batch_size < 0 || batch_size >= kLargestBatch) {
    fail(OD_ERROR_VALUE, "the batch size is ", batch_size, "; expected 0 to ", kLargestBatch - 1);
  }
  op.inputs().check_count(count);
  if (count > 0 && batch_size > 0) need(tensors, "inputs");
  const int declared = op.inputs().declared() - (op.inputs().any(OD_ARG_VARIADIC) ? 1 : 0);
  return std::max(count, declared);
}

}  // namespace

void refuse_mixed(const std::string& label, int64_t sample, const Shape& shape,
                  const Shape& first) {
  fail_sample(same(shape.dtype, first.dtype) ? OD_ERROR_VALUE : OD_ERROR_TYPE, sample, label,
              " is ", describe(shape), ", but that of the first sample is ", describe(first),
              "; a batch has one dtype and rank");
}

Inputs::Inputs(const Op& op, int64_t batch_size, const od_tensor* const* tensors, int count,
               bool needs_data, std::pmr::memory_resource& memory)
    : op_(op), table_(checked_rows(op, batch_size, tensors, count), batch_size, memory) {
  if (batch_size == 0) return;
  for (int index = 0; index < count; ++index) {
    take(index, tensors + index * batch_size, needs_data, memory);
    check_dtype(index);
  }
  for (int index = 0; index < count; ++index) check_like(index);
}

void Inputs::take(int index, const od_tensor* const* samples, bool needs_data,
                  std::pmr::memory_resource& memory) {
  const Parameter& parameter = op_.inputs()[index];
  const auto label = [&] { return op_.inputs().label(index); };
  const bool may_lack = parameter.is(OD_ARG_OPTIONAL) && !parameter.is(OD_ARG_VARIADIC);
  for (int64_t sample = 0; sample < batch_size(); ++sample) {
    const od_tensor* tensor = samples[sample];
    Operand& operand = table_(index, sample);
    if (sample > 0 && tensor == samples[sample - 1]) {
      operand = table_(index, sample - 1);
      continue;
    }
    if (sample > 0 && parameter.is(OD_ARG_PER_BATCH)) {
      fail(OD_ERROR_VALUE, label(), " is one tensor for the whole batch, but a batch was given");
    }
    if (tensor == nullptr && may_lack && sample == 0) continue;
    if (tensor == nullptr || samples[0] == nullptr) {
      fail_sample(OD_ERROR_TYPE, tensor == nullptr ? sample : 0, label(), " is missing",
                  may_lack ? "; give it for every sample or for none" : "");
    }
    const bool has_elements = needs_data && !parameter.is(OD_ARG_SHAPE_ONLY);
    if (const char* problem = try_operand(tensor, operand, memory, has_elements)) {
      refuse_tensor(tensor, label(), problem, sample);
    }
    const View first = table_(index, 0).view();
    if (!same(operand.view().dtype(), first.dtype()) || operand.view().rank() != first.rank()) {
      refuse_mixed(label(), sample, Shape(operand.view()), Shape(first));
    }
  }
}

void Inputs::check_dtype(int index) {
  const Operand& operand = table_(index, 0);
  if (!operand) return;
  const od_dtypes allowed = op_.inputs()[index].dtypes;
  const auto refuse = [&](const std::string& expected) {
    fail(OD_ERROR_TYPE, op_.inputs().label(index), " has dtype ", name_of(operand.view().dtype()),
         "; expected ", expected);
  };
  if (allowed != 0) {
    if ((allowed & operand.info.dtype_bit) == 0) refuse(names_of(allowed));
  } else if (dtype_input_ < 0) {
    if ((op_.call_dtypes() & operand.info.dtype_bit) == 0) refuse(names_of(op_.call_dtypes()));
    dtype_input_ = index;
    dtype_ = operand.info.dtype_bit;
  } else if (const DLDataType lead = table_(dtype_input_, 0).view().dtype();
             !same(lead, operand.view().dtype())) {
    refuse(text(name_of(lead), ", as ", op_.inputs().label(dtype_input_), " has"));
  }
}

void Inputs::check_like(int index) const {
  const int like = op_.inputs()[index].like;
  for (int64_t sample = 0; like >= 0 && table_(index, 0) && sample < batch_size(); ++sample) {
    const Dims shape = table_(index, sample).view().shape();
    const Dims model = table_(like, sample).view().shape();
    if (std::ranges::equal(shape, model)) continue;
    fail_sample(OD_ERROR_VALUE, sample, op_.inputs().label(index), " has shape ", shape_text(shape),
                "; expected ", shape_text(model), ", as ", op_.inputs().label(like), " has");
  }
}

std::optional<DLDevice> Inputs::device() const {
  std::optional<DLDevice> of_shape;
  std::optional<DLDevice> found;
  int found_in = 0;
  for (int index = 0; index < count(); ++index) {
    const Parameter& parameter = op_.inputs()[index];
    if (parameter.is(OD_ARG_HOST) || !table_(index, 0)) continue;
    if (parameter.is(OD_ARG_SHAPE_ONLY)) {
      if (!of_shape) of_shape = table_(index, 0).info.device;
      continue;
    }
    for (int64_t sample = 0; sample < batch_size(); ++sample) {
      const DLDevice device = table_(index, sample).info.device;
      if (!found) {
        found = device;
        found_in = index;
      }
      if (same(device, *found)) continue;
      fail_sample(OD_ERROR_VALUE, sample, op_.inputs().label(index), " is on ", device_name(device),
                  ", but ", found_in == index ? "its first sample" : op_.inputs().label(found_in),
                  " is on ", device_name(*found), "; inputs must be on one device");
    }
  }
  return found ? found : of_shape;
}

}  // namespace od::rt
