#include "opdock/kit/detail/samples.hpp"

namespace od::kit {
namespace {

constexpr size_t kMostAttributes = 12;
constexpr int kMostInputs = 4;

// Stands for a call of one image, for the functions that fill a C++ function's parameters.
class ImageCall {
 public:
  ImageCall(Call call, int64_t sample, Table& table)
      : given_(od_attrs_of(call.get(), sample)), call_(*call.get()) {
    for (int at = 0; at < call.num_inputs(); ++at) inputs_.at(at) = call.input(at, sample).get();
    for (; given_[count_] != nullptr; ++count_) {
      attrs_.at(count_) = given_[count_];
      has_rows_ = has_rows_ || given_[count_]->rows > 1;
    }
    call_.batch_size = 1;
    call_.inputs = inputs_.data();
    call_.attrs = attrs_.data();
    call_.kernel_state = &table;
  }
  ImageCall(const ImageCall&) = delete;
  ImageCall& operator=(const ImageCall&) = delete;

  [[nodiscard]] bool has_rows() const { return has_rows_; }

  const od_call* of(int64_t image) {
    for (size_t at = 0; has_rows_ && at < count_; ++at) {
      if (given_[at]->rows > 1) attrs_[at] = &(rows_[at] = row_of(*given_[at], image));
    }
    return &call_;
  }

 private:
  const od_value* const* given_;
  od_call call_;
  std::array<const od_tensor*, kMostInputs> inputs_;
  std::array<const od_value*, kMostAttributes + 1> attrs_{};
  std::array<od_value, kMostAttributes> rows_;
  size_t count_ = 0;
  bool has_rows_ = false;
};

constexpr int64_t padded(int64_t bytes) { return divide_up(bytes, 16) * 16; }

}  // namespace

uint32_t Table::add(int64_t bytes) {
  if (bytes > static_cast<int64_t>(INT32_MAX - size_))
    fail(OD_ERROR_UNSUPPORTED, "the call needs over 2 GiB of tables; split it");
  const size_t offset = size_;
  size_ += padded(bytes);
  if (size_ > capacity_) {
    capacity_ = std::max(size_, 4 * capacity_);
    auto* larger = call_.scratch<std::byte>(static_cast<int64_t>(capacity_));
    std::memcpy(larger, std::exchange(data_, larger), offset);
  }
  return static_cast<uint32_t>(offset);
}

Sample Sample::part(int64_t first, int64_t count) const {
  Sample some = *this;
  for (Images* images : {&some.x, &some.y}) {
    images->data = images->row(first, 0);
    images->count = count;
  }
  some.params += first * params_step;
  return some;
}

void Sample::join_rows(bool joins_images) {
  if (joins_images && params_step == 0) return image::join_rows(x, item, y, item);
  const auto is_whole = [this](const Images& images) {
    return images.row_step == images.row_elements() * item;
  };
  if (!is_whole(x) || !is_whole(y)) return;
  for (Images* images : {&x, &y}) images->width *= std::exchange(images->height, 1);
}

void each_sample(Call call, const Recipe& recipe, Table& table, void* visitor,
                 void (*visit)(void* visitor, const Sample& sample)) {
  const auto step = static_cast<uint32_t>(padded(recipe.params_bytes));
  for (int64_t index = 0; index < call.batch_size(); ++index) {
    const Input x = call.input(0, index);
    const Output y = call.output(0, index);
    if (y.size() == 0) continue;
    try {
      ImageCall one(call, index, table);
      Sample sample{Images(x), Images(y), x.item_size(), Bounds(x), 0, one.has_rows() ? step : 0};
      const int64_t count = one.has_rows() ? sample.x.count : 1;
      sample.params = table.add(count * step);
      for (int64_t image = 0; image < count; ++image)
        recipe.make(one.of(image), table, sample.params + image * step);
      visit(visitor, sample);
    } catch (const Error& error) {
      throw Error(error.code(), error.what(), index);
    }
  }
}

uint32_t add_params(Call call, int64_t sample, const Recipe& recipe, Table& table) try {
  const uint32_t offset = table.add(recipe.params_bytes);
  recipe.make(ImageCall(call, sample, table).of(0), table, offset);
  return offset;
} catch (const Error& error) {
  throw Error(error.code(), error.what(), sample);
}

od_value row_of(const od_value& value, int64_t image) {
  if (value.rows <= 1 || value.type == OD_VALUE_NONE) return value;
  od_value row = value;
  row.rows = 0;
  const int64_t first = image * std::max<int64_t>(value.count, 1);
  if (value.type == OD_VALUE_FLOAT || value.type == OD_VALUE_FLOATS) {
    row.real = *(row.reals += first);
  } else {
    row.integer = *(row.integers += first);
  }
  return row;
}

double largest_of(const od_value& value) {
  if (value.type != OD_VALUE_FLOAT) return 0;
  return *std::max_element(value.reals, value.reals + std::max<int64_t>(value.rows, 1));
}

void check_rows(Call call, Input x) {
  for (const od_value* value : Items(call.get()->attrs)) {
    if (value->rows <= 1 || (x.rank() == 4 && value->rows == x.shape(0))) continue;
    fail(OD_ERROR_VALUE, "attribute '", value->name, "' has ", value->rows,
         " values, but input 'x' ", "has shape ", shape_text(x.shape()),
         "; expected one, or one for each image of NHWC");
  }
}

void check_images(Call call, Input x) {
  image::check_channels(x);
  check_rows(call, x);
}

void check_bounded_images(Call call, Input x) {
  check_images(call, x);
  image::check_bounded(x);
}

}  // namespace od::kit
