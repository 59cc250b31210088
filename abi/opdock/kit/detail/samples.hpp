// The images of a call, and the Params that an operator makes for each.
#pragma once

#include <cstring>

#include "opdock/kit/detail/dialect.hpp"
#include "opdock/kit/detail/images.hpp"

namespace od::kit {

using image::Images;

// Bytes that a kernel reads: Params, an operator's own tables, and on a GPU the jobs.
class Table {
 public:
  explicit Table(Call call) : call_(call) {}

  // Makes room, aligned to 16 bytes, and returns its offset. Earlier addresses may change.
  uint32_t add(int64_t bytes);
  [[nodiscard]] std::byte* at(uint32_t offset) { return data_ + offset; }
  [[nodiscard]] std::span<const std::byte> bytes() const { return {data_, size_}; }

 private:
  Call call_;
  alignas(16) std::array<std::byte, Launch::kShortTable> first_;
  std::byte* data_ = first_.data();
  size_t size_ = 0, capacity_ = first_.size();
};

// The first parameter of an operator's function that makes Params.
struct Image {
  int64_t height, width, channels;
  bool is_float;
  Table& table;
};

// Calls that function for one image, and leaves the result at that offset of the table.
struct Recipe {
  uint32_t params_bytes;
  void (*make)(const od_call* image, Table& table, uint32_t offset);
};

struct Sample {
  // Only those images, from `first` on.
  [[nodiscard]] Sample part(int64_t first, int64_t count) const;
  // Makes one row of all that lies together in both tensors, and has the same Params.
  void join_rows(bool joins_images);

  template <class Params>
  [[nodiscard]] Params params_in(Table& table, int64_t image = 0) const {
    Params value;
    std::memcpy(&value, table.at(params + image * params_step), sizeof value);
    return value;
  }

  Images x, y;
  int64_t item;
  Bounds bounds;                 // of x
  uint32_t params, params_step;  // in the table; the step is 0 where all images share them
};

// Calls visit(sample) for each that has an output element.
void each_sample(Call call, const Recipe& recipe, Table& table, void* visitor,
                 void (*visit)(void* visitor, const Sample& sample));

template <class Visit>
void each_sample(Call call, const Recipe& recipe, Table& table, Visit visit) {
  each_sample(call, recipe, table, &visit,
              [](void* visitor, const Sample& sample) { (*static_cast<Visit*>(visitor))(sample); });
}

// For a sample that is no image. Returns the offset of its Params.
uint32_t add_params(Call call, int64_t sample, const Recipe& recipe, Table& table);

// Calls visit(one) on the CPU's threads, for each image of a sample.
template <class Visit>
void each_image(Call call, const Sample& sample, const Visit& visit) {
  call.parallel_for(sample.y.count, grain_for(sample.y.height * sample.y.row_elements()),
                    [&](int64_t begin, int64_t end) {
                      for (; begin < end; ++begin) visit(sample.part(begin, 1));
                    });
}

// One image's value of a variable attribute that has rows; of any other, the value itself.
od_value row_of(const od_value& value, int64_t image);

// Of a number or its rows; 0 where it has no value.
double largest_of(const od_value& value);

// Shape rules. `x` has as many images as any attribute has rows.
void check_rows(Call call, Input x);
// The same, and that they have 1 to 4 channels.
void check_images(Call call, Input x);
// The same, and that it has no more pixels than an int can count.
void check_bounded_images(Call call, Input x);

}  // namespace od::kit

template <>
struct od::detail::Param<od::kit::Image> {
  static constexpr Need kNeed{Role::kInput};
  static kit::Image get(const od_call* call, int /*index*/) {
    const View x = call->inputs[0];
    const kit::Images images(x);
    return {images.height, images.width, images.channels, x.item_size() == sizeof(float),
            *static_cast<kit::Table*>(call->kernel_state)};
  }
};
