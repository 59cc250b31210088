// Tensors for tests, with a plain loop as the reference for any layout.
#pragma once

#include <doctest/doctest.h>

#include <cstring>
#include <functional>
#include <memory>
#include <opdock/opdock.hpp>
#include <ostream>
#include <random>
#include <vector>

namespace test {

using Bytes = std::vector<uint8_t>;
using Ints = std::vector<int64_t>;
using Random = std::mt19937_64;

constexpr DLDataType kU8 = od::dtype_of<uint8_t>();
constexpr DLDataType kI32 = od::dtype_of<int32_t>();
constexpr DLDataType kF32 = od::dtype_of<float>();

// From `low` to `high`, both included.
int64_t draw(Random& random, int64_t low, int64_t high);
Bytes random_bytes(Random& random, int64_t count);

template <class T>
Bytes bytes_of(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

template <class T>
std::vector<T> values_of(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(values.data()));
  return values;
}

// A foreign tensor over memory that it does not own. Empty strides are NULL. On Vulkan, `data` is
// a device address, and the tensor is described as part of a buffer that spans them all.
class Lent {
 public:
  Lent(void* data, DLDataType dtype, Ints shape, Ints strides = {}, DLDevice device = od::kCpu);
  explicit Lent(od::View tensor);
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

  od_tensor* get() { return &tensor_; }
  DLTensor* operator->() { return &tensor_.dl_tensor; }
  operator od::View() const { return &tensor_; }  // NOLINT(google-explicit-constructor)

 private:
  Ints shape_, strides_;
  od_vulkan_buffer buffer_;
  od_tensor tensor_;
};

od::Tensor tensor_of(const Bytes& bytes, DLDataType dtype, const Ints& shape,
                     DLDevice device = od::kCpu, const od_stream* stream = nullptr);

template <class T>
od::Tensor tensor_of(const std::vector<T>& values, DLDevice device = od::kCpu,
                     const od_stream* stream = nullptr) {
  return tensor_of(bytes_of(values), od::dtype_of<T>(), {std::ssize(values)}, device, stream);
}

Bytes read_bytes(od::View tensor, const od_stream* stream = nullptr);

template <class T>
std::vector<T> read(od::View tensor, const od_stream* stream = nullptr) {
  return values_of<T>(read_bytes(tensor, stream));
}

inline Ints shape_of(od::View tensor) { return {tensor.shape().begin(), tensor.shape().end()}; }

struct Layout {
  Ints shape, strides;
  int64_t lead = 0;  // bytes before the lowest element

  static Layout compact(const Ints& shape);
  // Axes in any order, some reversed, padded or stepped; with `may_repeat`, some of stride 0.
  static Layout random(Random& random, const Ints& shape, int64_t item, bool may_repeat);
};

// A lent tensor of any layout, on any device, in memory whose other bytes are random.
class Strided {
 public:
  Strided(Random& random, DLDevice device, DLDataType dtype, Layout layout);

  operator od::View() const { return *lent_; }  // NOLINT(google-explicit-constructor)

  // The elements in row-major order, as the host last set them.
  [[nodiscard]] Bytes elements() const;
  void set(const Bytes& elements);

  // Whether the device now holds these elements, and every other byte is as it was.
  [[nodiscard]] bool holds(const Bytes& elements) const;
  // The elements that the device now holds.
  [[nodiscard]] Bytes fetch() const;

 private:
  void each_element(const std::function<void(int64_t index, int64_t offset)>& visit) const;
  [[nodiscard]] Bytes gather(const Bytes& memory) const;
  [[nodiscard]] Bytes scatter(const Bytes& elements) const;

  Layout layout_;
  int64_t item_;
  int64_t first_ = 0;
  Bytes host_;
  od::Tensor memory_;
  std::unique_ptr<Lent> lent_;
};

// The message of the od::Error that `body` throws, which must have that code.
std::string error_of(od_status code, const std::function<void()>& body);

}  // namespace test

#define CHECK_FAILS(code, message, ...)                                            \
  do {                                                                             \
    const std::string thrown = test::error_of(code, [&] { (void)(__VA_ARGS__); }); \
    CHECK_MESSAGE(thrown.find(message) != std::string::npos, thrown);              \
  } while (false)
