#include "check/placed.hpp"

#include <cstring>
#include <numeric>

#include "failure.hpp"

namespace od::cli {

Placement Placement::compact(Dims shape, int64_t lead) {
  Placement placement{std::vector<int64_t>(shape.size()), lead};
  int64_t step = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    placement.strides[axis] = step;
    step *= std::max<int64_t>(shape[axis], 1);
  }
  return placement;
}

// A third have only gaps between rows, which is what most tuned kernels take.
Placement Placement::scattered(Dims shape, Random& random) {
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const bool is_mild = draw(random, 0, 2) == 0;
  for (size_t at = 1; at < order.size() && !is_mild; ++at) {
    std::swap(order[at], order[draw(random, 0, static_cast<int64_t>(at))]);
  }
  Placement placement{std::vector<int64_t>(shape.size())};
  int64_t step = is_mild && shape.size() > 1 ? 1 : draw(random, 1, 2);
  for (const size_t axis : order) {
    placement.strides[axis] = !is_mild && draw(random, 0, 2) == 0 ? -step : step;
    step *= std::max<int64_t>(shape[axis], 1);
    if (!is_mild || shape[axis] > 4) step += draw(random, is_mild ? 1 : 0, 2);
  }
  return placement;
}

Placed::Placed(const Shape& shape, Placement placement, DLDevice device, uint8_t fill)
    : dtype_(shape.dtype),
      dims_(shape.dims, shape.dims + shape.ndim),
      strides_(std::move(placement.strides)) {
  const int64_t item = item_size(dtype_);
  int64_t below = 0;
  int64_t span = item;
  for (size_t axis = 0; axis < dims_.size(); ++axis) {
    const int64_t reach = (dims_[axis] - 1) * strides_[axis] * item;
    below -= std::min<int64_t>(reach, 0);
    span += std::abs(reach);
  }
  if (std::ranges::count(dims_, 0) != 0) below = span = 0;
  // Wide enough for a kernel that takes the tensor for a few times its size, or ignores a stride.
  const int64_t guard = (std::clamp<int64_t>(4 * span, 8 << 10, 256 << 10) + span) / 256 * 256;
  low_ = guard + placement.lead;
  first_ = low_ + below;
  high_ = low_ + span;
  image_ = Tensor::empty({dtype_of<uint8_t>(), {high_ + guard}});
  std::memset(image_.data(), fill, image_.bytes());
  block_ = Tensor::empty(Shape(image_), device);
  lent_ = within(block_, dims_);
}

od_tensor* Placed::hand_over(std::unique_ptr<Placed> placed) {
  od_tensor* tensor = placed->get();
  tensor->manager_ctx = placed.release();
  tensor->deleter = [](od_tensor* self) { delete static_cast<Placed*>(self->manager_ctx); };
  return tensor;
}

od_tensor Placed::within(View block, const std::vector<int64_t>& dims) const {
  od_tensor view{block.get()->version, nullptr, nullptr, 0, block.get()->dl_tensor};
  view.dl_tensor.dtype = dtype_;
  view.dl_tensor.ndim = static_cast<int32_t>(dims.size());
  view.dl_tensor.shape = const_cast<int64_t*>(dims.data());
  view.dl_tensor.strides = const_cast<int64_t*>(strides_.data());
  view.dl_tensor.byte_offset += first_;
  return view;
}

void Placed::set(View elements) {
  std::vector<int64_t> distinct = dims_;
  for (size_t axis = 0; axis < dims_.size(); ++axis) {
    if (strides_[axis] == 0) distinct[axis] = std::min<int64_t>(dims_[axis], 1);
  }
  const od_tensor to = within(image_, distinct);
  od_tensor from = *elements.get();
  from.dl_tensor.shape = distinct.data();
  check(od_tensor_copy(&to, &from, nullptr));
}

Tensor Placed::elements_in(View copy) const {
  const od_tensor view = within(copy, dims_);
  return Tensor::copy_of(&view);
}

std::optional<std::string> Placed::change_in(View copy, bool but_elements) const {
  const bool skips_span = but_elements && View(&lent_).is_compact();
  Tensor masked;
  if (but_elements && !skips_span) {
    masked = Tensor::copy_of(copy);
    const od_tensor to = within(masked, dims_);
    const od_tensor from = within(image_, dims_);
    check(od_tensor_copy(&to, &from, nullptr));
    copy = masked;
  }
  const auto differs = [&](int64_t from, int64_t to) {
    return std::memcmp(copy.data() + from, image_.data() + from, to - from) != 0;
  };
  const int64_t from = skips_span && !differs(0, low_) ? high_ : 0;
  if (!differs(from, copy.bytes())) return {};
  const std::byte* const end = copy.data() + copy.bytes();
  const int64_t at =
      std::mismatch<const std::byte*>(copy.data() + from, end, image_.data() + from).first -
      copy.data();
  if (at < low_) return text(count_of(low_ - at, "byte"), " before its start");
  if (at >= high_) return text("byte ", at - high_, " after its end");
  return text(but_elements ? "a gap between its elements, at byte " : "byte ", at - low_);
}

}  // namespace od::cli
