#include "graph/preview.hpp"

#include <cmath>
#include <cstring>

#include "graph/execution.hpp"
#include "support/sized.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

constexpr int kMostRuns = 1024;
constexpr int64_t kGap = 4;

const od_value* attribute_of(const Definition::Node& node, std::string_view name) {
  for (const od_value* value : Items(node.prepared->blank_call().attrs)) {
    if (value->name == name && value->type != OD_VALUE_NONE) return value;
  }
  return nullptr;
}

// The nodes with a mean and a std on the way to a value by first inputs, the last one first.
std::vector<const Definition::Node*> normalizers_of(const Definition& graph, od_edge value) {
  std::vector<const Definition::Node*> found;
  while (value != OD_NO_EDGE && graph.values[value].producer >= 0) {
    const Definition::Node& node = graph.nodes[graph.values[value].producer];
    const auto has_numbers = [&](const char* name) {
      const od_value* numbers = attribute_of(node, name);
      return numbers != nullptr && numbers->type == OD_VALUE_FLOATS && numbers->count > 0;
    };
    if (node.is_call() && has_numbers("mean") && has_numbers("std")) found.push_back(&node);
    value = node.inputs.empty() ? OD_NO_EDGE : node.inputs[node.is_call() ? 0 : 1];
  }
  return found;
}

// A result on the host that is HW, HWC or CHW.
struct Picture {
  Picture(TensorPtr pixels, std::vector<const Definition::Node*> steps)
      : tensor(std::move(pixels)), normalizers(std::move(steps)) {
    const View view = tensor->get();
    const bool is_planar = view.rank() == 3 && view.shape(2) > 4;
    height = view.shape(is_planar ? 1 : 0);
    width = view.shape(is_planar ? 2 : 1);
    channels = view.rank() == 2 ? 1 : view.shape(is_planar ? 0 : 2);
    pixel_step = is_planar ? 1 : channels;
    channel_step = is_planar ? height * width : 1;
  }

  static bool is_one(View view) {
    const bool has_channels = view.rank() == 3 && std::min(view.shape(0), view.shape(2)) <= 4;
    return (view.rank() == 2 || has_channels) && view.size() > 0 &&
           (is_float(view.dtype()) || same(view.dtype(), dtype_of<uint8_t>()));
  }

  // Floats that were never normalized are taken to go from 0 to 1.
  [[nodiscard]] uint8_t level_at(int64_t pixel, int64_t colour) const {
    const View view = tensor->get();
    const int64_t channel = channels < 3 ? 0 : colour;
    const std::byte* element =
        view.data() + (pixel * pixel_step + channel * channel_step) * view.item_size();
    if (!is_float(view.dtype())) return static_cast<uint8_t>(*element);
    auto level = static_cast<double>(read_number(view.dtype(), element));
    for (const Definition::Node* node : normalizers) {
      const auto number = [&](const char* name) {
        const od_value& list = *attribute_of(*node, name);
        return list.reals[channel % list.count];
      };
      const od_value* scale = attribute_of(*node, "scale");
      level = (level * number("std") + number("mean")) /
              (scale != nullptr && scale->type == OD_VALUE_FLOAT ? scale->real : 1);
    }
    if (normalizers.empty()) level *= 255;
    return level > 0 ? static_cast<uint8_t>(std::min(level + 0.5, 255.0)) : 0;
  }

  TensorPtr tensor;
  std::vector<const Definition::Node*> normalizers;
  int64_t height, width, channels, pixel_step, channel_step;
};

// One run's image, if a batch's result stacks an image for each.
TensorPtr part_of(const Tensor& stacked, int run, int runs) {
  const View view = stacked.get();
  if (view.rank() != 4 || view.shape(0) != runs) return nullptr;
  DLTensor layout = stacked.get()->dl_tensor;
  layout.byte_offset += run * view.stride(0) * view.item_size();
  --layout.ndim;
  ++layout.shape;
  ++layout.strides;
  return std::make_unique<Tensor>(Ref<Storage>(stacked.storage()), layout, 0);
}

// A run that makes several pictures gets a row. Otherwise the sheet is about square.
TensorPtr draw(const std::vector<Picture>& pictures, int runs) {
  const int64_t count = std::ssize(pictures);
  const auto columns =
      count > runs ? count / runs : static_cast<int64_t>(std::ceil(std::sqrt(count)));
  std::vector<int64_t> lefts(columns + 1), tops((count + columns - 1) / columns + 1);
  for (int64_t at = 0; at < count; ++at) {
    lefts[at % columns + 1] = std::max(lefts[at % columns + 1], pictures[at].width);
    tops[at / columns + 1] = std::max(tops[at / columns + 1], pictures[at].height);
  }
  for (std::vector<int64_t>* starts : {&lefts, &tops}) {
    for (int64_t sum = 0; int64_t& start : *starts) start = sum += start + kGap;
  }
  TensorPtr sheet =
      make_host_tensor(checked_shape(Shape(dtype_of<uint8_t>(), {tops.back(), lefts.back(), 3})));
  auto* const levels = View(sheet->get()).data<uint8_t>();
  std::memset(levels, 255, sheet->info().bytes);
  for (int64_t at = 0; at < count; ++at) {
    const Picture& picture = pictures[at];
    for (int64_t row = 0; row < picture.height; ++row) {
      uint8_t* to = levels + 3 * ((tops[at / columns] + row) * lefts.back() + lefts[at % columns]);
      for (int64_t element = 0; element < 3 * picture.width; ++element)
        to[element] = picture.level_at(row * picture.width + element / 3, element % 3);
    }
  }
  return sheet;
}

}  // namespace

TensorPtr preview(const Graph& graph, int count, std::span<const od_tensor* const> inputs,
                  od_graph_options options) {
  if (count < 1 || count > kMostRuns)
    fail(OD_ERROR_VALUE, "a preview has 1 to ", kMostRuns, " samples; got ", count);
  od_random_key key{};
  if (options.key != nullptr) {
    key = read_sized(*options.key, "od_random_key");
    key.indices = key.seeds = nullptr;
    options.key = &key;
  }
  const Definition& definition = graph.definition();
  std::vector<const od_tensor*> repeated;
  for (const od_tensor* input : inputs) repeated.insert(repeated.end(), count, input);
  std::vector<od_tensor*> made(definition.outputs.size() * count);
  std::vector<TensorPtr> results(made.size());
  run_graph(graph, count, repeated, made, options);
  for (size_t at = 0; at < made.size(); ++at) {
    if (made[at] != nullptr) results[at] = Tensor::take(made[at]);
  }

  Queues queues(options.stream, thread_blocks());
  std::vector<Picture> pictures;
  for (int run = 0; run < count; ++run) {
    for (size_t output = 0; output < definition.outputs.size(); ++output) {
      const od_edge value = definition.outputs[output].value;
      const TensorPtr result = definition.values[value].is_per_batch
                                   ? part_of(*results[output * count], run, count)
                                   : std::move(results[output * count + run]);
      if (!result || definition.values[value].is_host_side || !Picture::is_one(result->get()))
        continue;
      pictures.emplace_back(copy_to(queues, host_device(), result->operand()),
                            normalizers_of(definition, value));
    }
  }
  if (pictures.empty()) {
    fail(OD_ERROR_VALUE,
         "no output of the graph is an image: HW, HWC or CHW, or a stack of them, of uint8 or of "
         "floats");
  }
  return draw(pictures, count);
}

}  // namespace od::rt
