#include "graph/constant.hpp"

#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

void check_dtype(DLDataType dtype) {
  if ((bit_of(dtype) & OD_REAL_DTYPES) != 0) return;
  fail(OD_ERROR_TYPE, "a constant has dtype ", name_of(dtype), "; expected ",
       names_of(OD_REAL_DTYPES));
}

TensorPtr tensor_of(const Shape& shape, std::span<const Number> numbers) {
  const TensorPtr tensor = make_host_tensor(shape);
  const int64_t item = item_size(shape.dtype);
  for (int64_t at = 0; at < std::ssize(numbers); ++at) {
    write_number(shape.dtype, numbers[at], View(tensor->get()).data() + at * item);
  }
  return tensor->share(DLPACK_FLAG_BITMASK_READ_ONLY);
}

}  // namespace

Constant::Constant(const Shape& shape, std::span<const Number> numbers, bool adapts)
    : adapts_(adapts) {
  check_dtype(shape.dtype);
  const int64_t count = bytes_of(checked_shape(shape)) / item_size(shape.dtype);
  if (count != std::ssize(numbers)) {
    fail(OD_ERROR_VALUE, "it has ", numbers.size(), " values; expected ", count, " for shape ",
         shape_text(shape.extents()));
  }
  for (const Number number : numbers) {
    if (holds(shape.dtype, number)) continue;
    fail(OD_ERROR_VALUE, name_of(shape.dtype), " does not hold ", static_cast<double>(number));
  }
  tensor_ = tensor_of(shape, numbers);
}

Constant::Constant(const od_tensor* tensor, bool adapts) : adapts_(adapts) {
  Arena arena;
  const Operand given = to_operand(tensor, "the constant", arena);
  check_dtype(given.view().dtype());
  Queues queues(nullptr, arena);
  tensor_ = copy_to(queues, host_device(), given)->share(DLPACK_FLAG_BITMASK_READ_ONLY);
}

std::vector<Number> Constant::numbers() const {
  std::vector<Number> all(view().size());
  for (int64_t at = 0; at < std::ssize(all); ++at) {
    all[at] = read_number(view().dtype(), view().data() + at * view().item_size());
  }
  return all;
}

TensorPtr Constant::adapted_to(od_dtypes dtypes) const {
  if (!adapts_ || (dtypes & bit_of(view().dtype())) != 0) return nullptr;
  const std::vector<Number> all = numbers();
  for (dtypes &= OD_REAL_DTYPES; dtypes != 0; dtypes &= dtypes - 1) {
    const DLDataType dtype = dtype_of(dtypes & -dtypes);
    if (is_float(view().dtype()) && !is_float(dtype)) continue;
    if (std::ranges::all_of(all, [dtype](Number number) { return holds(dtype, number); })) {
      return tensor_of({dtype, view().shape()}, all);
    }
  }
  return nullptr;
}

}  // namespace od::rt
