#include "support/tensors.hpp"

#include <algorithm>
#include <numeric>

namespace test {

int64_t draw(Random& random, int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % static_cast<uint64_t>(high - low + 1));
}

Bytes random_bytes(Random& random, int64_t count) {
  std::vector<uint64_t> words(count / 8 + 1);
  std::ranges::generate(words, std::ref(random));
  Bytes bytes = bytes_of(words);
  bytes.resize(count);
  return bytes;
}

Lent::Lent(void* data, DLDataType dtype, Ints shape, Ints strides, DLDevice device)
    : shape_(std::move(shape)),
      strides_(std::move(strides)),
      buffer_{sizeof(od_vulkan_buffer), 0, 1, UINT64_MAX - 1},
      tensor_{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
              nullptr,
              nullptr,
              0,
              {data, device, static_cast<int32_t>(shape_.size()), dtype, shape_.data(),
               strides_.empty() ? nullptr : strides_.data(), 0}} {
  if (device.device_type != kDLVulkan) return;
  tensor_.dl_tensor.data = &buffer_;
  tensor_.dl_tensor.byte_offset = reinterpret_cast<uintptr_t>(data) - buffer_.address;
}

Lent::Lent(od::View tensor)
    : Lent(tensor.data(), tensor.dtype(), shape_of(tensor),
           {tensor.strides().begin(), tensor.strides().end()}, tensor.device()) {}

od::Tensor tensor_of(const Bytes& bytes, DLDataType dtype, const Ints& shape, DLDevice device,
                     const od_stream* stream) {
  return od::Tensor::copy_of(Lent(const_cast<uint8_t*>(bytes.data()), dtype, shape), device,
                             stream);
}

Bytes read_bytes(od::View tensor, const od_stream* stream) {
  const od::Tensor host = od::Tensor::copy_of(tensor, od::kCpu, stream);
  return {host.data<uint8_t>(), host.data<uint8_t>() + host.bytes()};
}

Layout Layout::compact(const Ints& shape) {
  Layout layout{shape, shape};
  std::exclusive_scan(shape.rbegin(), shape.rend(), layout.strides.rbegin(), int64_t{1},
                      std::multiplies());
  return layout;
}

Layout Layout::random(Random& random, const Ints& shape, int64_t item, bool may_repeat) {
  const auto sometimes = [&](int64_t one_in) { return draw(random, 1, one_in) == 1; };
  Layout layout{shape, shape, sometimes(2) ? 0 : draw(random, 0, 17) * item};
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (sometimes(2)) std::ranges::shuffle(order, random);
  int64_t stride = sometimes(6) ? draw(random, 2, 3) : 1;
  for (const size_t axis : order) {
    layout.strides[axis] = sometimes(5) ? -stride : stride;
    if (may_repeat && sometimes(10)) {
      layout.strides[axis] = 0;
      continue;
    }
    stride = stride * std::max<int64_t>(shape[axis], 1) + (sometimes(4) ? draw(random, 1, 5) : 0);
  }
  return layout;
}

Strided::Strided(Random& random, DLDevice device, DLDataType dtype, Layout layout)
    : layout_(std::move(layout)), item_(od::item_size(dtype)), first_(layout_.lead) {
  constexpr int64_t kGuard = 32;
  int64_t span = item_;
  for (size_t axis = 0; axis < layout_.shape.size(); ++axis) {
    const int64_t reach =
        std::max<int64_t>(layout_.shape[axis] - 1, 0) * layout_.strides[axis] * item_;
    first_ -= std::min<int64_t>(reach, 0);
    span += std::abs(reach);
  }
  // Without a lead there is no guard either, so that a sanitizer sees reads past either end.
  host_ = random_bytes(random, layout_.lead + span + (layout_.lead > 0 ? kGuard : 0));
  memory_ = tensor_of(host_, kU8, {std::ssize(host_)}, device);
  lent_ = std::make_unique<Lent>(memory_.data() + first_, dtype, layout_.shape, layout_.strides,
                                 device);
}

void Strided::each_element(const std::function<void(int64_t, int64_t)>& visit) const {
  const int64_t count = od::View(*lent_).size();
  for (int64_t index = 0; index < count; ++index) {
    int64_t offset = first_;
    int64_t rest = index;
    for (size_t axis = layout_.shape.size(); axis-- > 0; rest /= layout_.shape[axis]) {
      offset += rest % layout_.shape[axis] * layout_.strides[axis] * item_;
    }
    visit(index, offset);
  }
}

Bytes Strided::gather(const Bytes& memory) const {
  Bytes elements(od::View(*lent_).bytes());
  each_element([&](int64_t index, int64_t offset) {
    std::copy_n(&memory[offset], item_, &elements[index * item_]);
  });
  return elements;
}

Bytes Strided::scatter(const Bytes& elements) const {
  REQUIRE(std::ssize(elements) == od::View(*lent_).bytes());
  Bytes memory = host_;
  each_element([&](int64_t index, int64_t offset) {
    std::copy_n(&elements[index * item_], item_, &memory[offset]);
  });
  return memory;
}

Bytes Strided::elements() const { return gather(host_); }

void Strided::set(const Bytes& elements) {
  host_ = scatter(elements);
  od::check(
      od_tensor_copy(memory_.get(), Lent(host_.data(), kU8, {std::ssize(host_)}).get(), nullptr));
}

// Read as lent memory, on the default stream: that is where work on the lent tensor went.
bool Strided::holds(const Bytes& elements) const {
  return read_bytes(Lent(memory_)) == scatter(elements);
}

Bytes Strided::fetch() const { return gather(read_bytes(Lent(memory_))); }

std::string error_of(od_status code, const std::function<void()>& body) {
  try {
    body();
  } catch (const od::Error& error) {
    return error.code() == code ? error.what() : od::text("the code is ", error.code());
  }
  return "nothing was thrown";
}

}  // namespace test
