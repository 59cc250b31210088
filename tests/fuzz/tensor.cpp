// A foreign tensor with any fields. Its deleter runs once, and if it is taken and lies within its
// memory, a copy has the elements that a plain loop finds.
#include <cstring>
#include <numeric>
#include <opdock/opdock.hpp>

#include "target.hpp"

namespace {

constexpr int kMostAxes = OD_MAX_RANK + 2;
constexpr int64_t kMemory = 1 << 14;

class Numbers {
 public:
  explicit Numbers(std::string_view bytes) : rest_(bytes) {}

  // Most are small. A byte of -128 starts one of eight bytes.
  int64_t next() {
    const int64_t small = take<int8_t>();  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
    return small != INT8_MIN ? small : take<int64_t>();
  }

 private:
  template <class T>
  T take() {
    T value = 0;
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&value), sizeof(T)));
    return value;
  }

  std::string_view rest_;
};

// The offset of each element from the first, or none if there are many or one is far away.
std::vector<int64_t> offsets_of(od::View tensor) {
  std::vector<int64_t> offsets{0};
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t extent = tensor.shape(axis);
    const int64_t stride = extent > 1 ? tensor.stride(axis) : 0;
    if (extent > kMemory / std::ssize(offsets) || std::abs(stride) > kMemory) return {};
    std::vector<int64_t> more;
    for (const int64_t offset : offsets) {
      for (int64_t at = 0; at < extent; ++at)
        more.push_back(offset + at * stride * tensor.item_size());
    }
    if (more.empty()) return {};
    offsets = std::move(more);
  }
  return offsets;
}

void compare(const od::Tensor& imported, std::span<const uint8_t> memory, int64_t first) {
  const int64_t item = imported.item_size();
  const std::vector<int64_t> offsets = offsets_of(imported);
  const auto is_outside = [&](int64_t offset) {
    return first + offset < 0 || first + offset + item > kMemory;
  };
  if (offsets.empty() || std::ranges::any_of(offsets, is_outside)) return;
  static const od::Prepared copy("core.copy");
  const auto check = [&](const od::Tensor& compact) {
    const auto* element = compact.data<const uint8_t>();
    for (const int64_t offset : offsets) {
      fuzz::require(std::memcmp(element, &memory[first + offset], item) == 0, "a copy is equal");
      element += item;
    }
  };
  check(od::Tensor::copy_of(imported));
  check(copy(imported));
}

}  // namespace

void fuzz::test(std::string_view input) {
  std::vector<uint8_t> memory(kMemory);
  std::iota(memory.begin(), memory.end(), 0);
  Numbers numbers(input);
  const int64_t choices = numbers.next();
  const auto has = [choices](int bit) { return (choices >> bit & 1) != 0; };
  int deletions = 0;
  od_tensor foreign{{DLPACK_MAJOR_VERSION + (has(0) ? 1U : 0U), 0},
                    &deletions,
                    [](od_tensor* self) { ++*static_cast<int*>(self->manager_ctx); },
                    static_cast<uint64_t>(numbers.next()),
                    {}};
  DLTensor& tensor = foreign.dl_tensor;
  tensor.data = has(1) ? nullptr : &memory[kMemory / 2];
  tensor.device = {has(2) ? kDLROCM : kDLCPU, has(3) ? static_cast<int32_t>(numbers.next()) : 0};
  tensor.dtype = {static_cast<uint8_t>(numbers.next()), static_cast<uint8_t>(numbers.next()),
                  static_cast<uint16_t>(numbers.next())};
  tensor.byte_offset = numbers.next();
  tensor.ndim = static_cast<int32_t>(numbers.next() % kMostAxes);
  std::vector<int64_t> shape(std::max(tensor.ndim, 0));
  std::vector<int64_t> strides(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = numbers.next();
    strides[axis] = numbers.next();
  }
  tensor.shape = has(4) ? nullptr : shape.data();
  tensor.strides = has(5) ? nullptr : strides.data();

  od_tensor* ours = nullptr;
  if (od_tensor_import(&foreign, nullptr, &ours) == OD_OK) {
    const od::Tensor imported(ours);
    if (tensor.data != nullptr && tensor.byte_offset < kMemory) {
      compare(imported, memory, kMemory / 2 + static_cast<int64_t>(tensor.byte_offset));
    }
  }
  require(deletions == 1, "the deleter runs once");
}
