#include "image/regions.hpp"

namespace od::image {
namespace {

// Whether there is one for each image. `rank` is that of a single one.
bool is_per_image(View values, int rank) {
  return values && values.rank() > rank && values.shape(0) != 1;
}

void check_values(View x, View values, const char* name, Dims single) {
  if (!values || std::ranges::equal(values.shape(), single)) return;
  const int64_t count = Images(x).count;
  if (values.rank() > 0 && std::ranges::equal(values.shape().subspan(1), single) &&
      (values.shape(0) == count || values.shape(0) == 1)) {
    return;
  }
  const std::string each = single.empty() ? text(count) : text(count, "x", shape_text(single));
  fail(OD_ERROR_VALUE, "input '", name, "' has shape ", shape_text(values.shape()), "; expected ",
       single.empty() ? "one value" : shape_text(single),
       x.rank() == 4 ? text(", or ", each, " for an entry an image") : "");
}

}  // namespace

Attr size_attr(const char* doc) {
  return {.doc = doc, .range = {{1, kMostPixels}}, .count = {2, 2}};
}

void check_size(Dims size) {
  if (size[0] * size[1] <= kMostPixels) return;
  fail(OD_ERROR_VALUE, "attribute 'size' is ", shape_text(size), ", over the limit of ",
       kMostPixels, " pixels");
}

void check_box_and_flag(View x, View box, View flag) {
  check_values(x, box, "box", std::array<int64_t, 1>{4});
  check_values(x, flag, "flag", {});
}

Box box_of(const Images& x, View box, int64_t image) {
  const Box whole{0, 0, x.height, x.width};
  if (!box) return whole;
  return is_per_image(box, 1) ? box_in(whole, box_at(box, image), image)
                              : box_in(whole, box_at(box, 0));
}

Images within(const Images& x, int64_t item, const Box& box) {
  Images part = x;
  part.data = x.row(0, box.top) + box.left * x.channels * item;
  part.height = box.height;
  part.width = box.width;
  return part;
}

std::span<Region> regions_of(Call call, const RegionSources& sources) {
  const auto input = [call](int index, int64_t sample) {
    return index >= 0 ? View(call.input(index, sample)) : View();
  };
  const auto count_of = [&](int64_t sample) -> int64_t {
    if (call.output(0, sample).size() == 0) return 0;
    const bool splits =
        is_per_image(input(sources.box, sample), 1) || is_per_image(input(sources.flag, sample), 0);
    return splits ? call.input(0, sample).shape(0) : 1;
  };
  int64_t total = 0;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) total += count_of(sample);
  auto* const regions = call.scratch<Region>(total);

  Region* next = regions;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Input x = call.input(0, sample);
    const View flag = input(sources.flag, sample);
    const int64_t count = count_of(sample);
    for (int64_t image = 0; image < count; ++image, ++next) {
      *next = {Images(x), Target(call.output(0, sample), sources.is_planar), sources.default_flag};
      if (flag) next->flag = flag.data<const uint8_t>()[is_per_image(flag, 0) ? image : 0] != 0;
      if (count > 1) {
        next->x.data = next->x.row(image, 0);
        next->y.data = next->y.row(image, 0);
        next->x.count = next->y.count = 1;
      }
      try {
        next->x =
            within(next->x, x.item_size(), box_of(next->x, input(sources.box, sample), image));
      } catch (const Error& error) {
        throw Error(error.code(), error.what(), sample);
      }
    }
  }
  return {regions, static_cast<size_t>(total)};
}

}  // namespace od::image
