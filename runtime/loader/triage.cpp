#include "loader/triage.hpp"

#include "dispatch/run.hpp"

namespace od::rt {
namespace {

bool is_jpeg_without_end(View file) {
  if (!same(file.dtype(), dtype_of<uint8_t>()) || file.device().device_type != kDLCPU) return false;
  const std::string_view bytes(file.data<const char>(), file.size());
  // A thumbnail has an end marker of its own, near the start.
  const std::string_view later = bytes.substr(bytes.size() / 2);
  return bytes.starts_with("\xFF\xD8") && later.rfind("\xFF\xD9") == std::string_view::npos;
}

// The decoder checks all of a file, whatever part of it is asked for.
void decode_one_pixel(Prepared& decoder, const od_tensor* file) {
  const TensorPtr box = make_host_tensor({dtype_of<int32_t>(), std::array<int64_t, 1>{4}});
  std::ranges::copy(std::array{0, 0, 1, 1}, View(box->get()).data<int32_t>());
  const std::array<const od_tensor*, 2> inputs{file, box->get()};
  od_tensor* pixel = nullptr;
  run(decoder, 1, inputs.data(), 2, &pixel, 1, nullptr, {.device = &host_device()});
  (void)Tensor::take(pixel);
}

}  // namespace

Triage::Triage(const Graph* graph) {
  if (graph == nullptr) return;
  const Definition& definition = graph->optimised();
  for (const Definition::Node& node : definition.nodes) {
    if (node.name() != "codec.decode" || node.branch || node.finds_only_shapes ||
        node.named_device() != nullptr)
      continue;
    const auto input = std::ranges::find(definition.inputs, node.inputs[0]);
    if (input == definition.inputs.end()) continue;
    decoder_ = &node;
    field_ = input - definition.inputs.begin();
    return;
  }
}

void Triage::examine(Sample& sample) {
  if (decoder_ == nullptr || sample.problem || field_ >= sample.fields.size()) return;
  const std::shared_ptr<const Tensor>& file = sample.fields[field_].tensor;
  if (!file || false_alarms_left_ <= 0 || !is_jpeg_without_end(file->get())) return;
  try {
    decode_one_pixel(*decoder_->prepared, file->get());
    --false_alarms_left_;
  } catch (...) {
    Failure failure = Failure::current().about(decoder_->label(), false);
    if (failure.causes().front().code == OD_ERROR_DATA)
      sample.problem = std::move(failure.causes().front());
  }
}

}  // namespace od::rt
