#include "codec/decode/cuda/hardware_batch.hpp"

#include <cstring>
#include <tuple>

#include "common/shared.hpp"

namespace od::codec {
namespace {

// Smaller images are cheap for the host, and larger ones beyond the hardware.
constexpr int64_t kShortestSide = 64;
constexpr int64_t kLongestSide = 16384;

// A larger batch goes in parts, since a workspace keeps its memory.
constexpr int64_t kBytesAtOnce = int64_t{256} << 20;
constexpr size_t kImagesAtOnce = 1024;

bool suits_hardware(int64_t height, int64_t width) {
  return std::min(height, width) >= kShortestSide && std::max(height, width) <= kLongestSide;
}

// A box hides the image's size, which must not change what decodes it.
bool is_candidate(View data, View box, View image) {
  return (box || suits_hardware(image.shape(0), image.shape(1))) && File(data).format == &kJpeg;
}

// How many of the first images go together.
size_t part_size(std::span<const Decoded> images) {
  size_t count = 1;
  for (int64_t bytes = room_for(images[0].header); count < std::min(images.size(), kImagesAtOnce);
       ++count) {
    bytes += room_for(images[count].header);
    if (bytes > kBytesAtOnce) break;
  }
  return count;
}

}  // namespace

HardwareBatch::HardwareBatch(Call call, Mode mode, bool orient)
    : call_(call), taken_(call.batch_size()) {
  constexpr int64_t kAlignment = 256;
  struct Candidate {
    int64_t sample, offset;
  };
  std::vector<Candidate> candidates;
  int64_t bytes = 0;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    if (!is_candidate(call.input(0, sample), call.input(1, sample), call.output(0, sample)))
      continue;
    candidates.push_back({sample, bytes});
    bytes += divide_up(call.input(0, sample).size(), kAlignment) * kAlignment;
  }
  if (!candidates.empty()) engine_ = Engine::of(call);
  if (!engine_) return;

  auto* copies = call.scratch<uint8_t>(bytes, OD_SCRATCH_PINNED);
  const int64_t grain = grain_for(bytes / std::ssize(candidates));
  call.parallel_for(std::ssize(candidates), grain, [&](int64_t begin, int64_t end) {
    for (const auto [sample, offset] : std::span(candidates).subspan(begin, end - begin)) {
      const Input data = call.input(0, sample);
      const auto size = static_cast<size_t>(data.size());
      std::memcpy(copies + offset, data.data(), size);
      taken_[sample] = as_baseline({copies + offset, size}, orient);
    }
  });
  // nvJPEG is asked on this thread, the only one on which the device is current.
  for (const Candidate& candidate : candidates) {
    std::optional<Baseline>& file = taken_[candidate.sample];
    if (!file) continue;
    // The caller's bytes may have changed since they gave the output its shape.
    const Header& header = file->header;
    const Shape shape =
        shape_of(header, stored_part(header, call.input(1, candidate.sample)), mode);
    const bool fits = suits_hardware(header.height, header.width) &&
                      std::ranges::equal(shape.extents(), call.output(0, candidate.sample).shape());
    if (!fits || !engine_->supports(file->bytes, file->header)) file.reset();
  }
}

std::vector<Decoded> HardwareBatch::sorted() const {
  std::vector<std::tuple<int, int64_t, int64_t, const Baseline*>> order;
  for (int64_t sample = 0; sample < std::ssize(taken_); ++sample) {
    if (const std::optional<Baseline>& file = taken_[sample]) {
      order.emplace_back(file->sampling, -file->header.height * file->header.width, sample, &*file);
    }
  }
  std::ranges::sort(order);
  std::vector<Decoded> images;
  images.reserve(order.size());
  for (const auto& [sampling, size, sample, file] : order) {
    images.push_back(
        {sample, file->header, stored_part(file->header, call_.input(1, sample)), file->bytes});
  }
  return images;
}

std::vector<int64_t> HardwareBatch::queue() {
  std::vector<Decoded> images = sorted();
  std::vector<int64_t> refused;
  for (std::span<Decoded> rest(images); !rest.empty();) {
    const std::span<Decoded> part = rest.first(part_size(rest));
    rest = rest.subspan(part.size());
    try {
      engine_->decode(call_, part);
    } catch (const Error& error) {
      for (const Decoded& image : part) refused.push_back(image.sample);
      call_.get()->host->log(OD_LOG_WARNING,
                             text("codec.decode: the host decodes ", part.size(), " of the ",
                                  taken_.size(), " samples instead, since ", error.what())
                                 .c_str());
    }
  }
  std::ranges::sort(refused);
  return refused;
}

}  // namespace od::codec
