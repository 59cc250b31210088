// opdock's two JPEG decoders beside libjpeg-turbo. Six bytes choose the mode, the box and the
// alignments, and the rest is the file. Where either does not refuse it, libjpeg must give the
// same pixels, or the same error.
#include <vector>

#include "codec/decode/cpu/decoder.hpp"
#include "codec/decode/file.hpp"
#include "jpeg_on_host.hpp"
#include "target.hpp"

namespace {

using namespace od;
using namespace od::codec;

constexpr size_t kChoices = 6;
constexpr int64_t kMostPixels = 1 << 20;

od_tensor lent(const void* data, DLDataType dtype, std::span<int64_t> shape) {
  od_tensor tensor{};
  tensor.dl_tensor = {const_cast<void*>(data),
                      {kDLCPU, 0},
                      static_cast<int>(shape.size()),
                      dtype,
                      shape.data(),
                      nullptr,
                      0};
  return tensor;
}

// Zeros give the whole image.
std::array<int32_t, 4> box_from(Bytes choices, Shape whole) {
  std::array<int32_t, 4> box{};
  for (int axis = 0; axis < 2; ++axis) {
    box[axis] = whole.dims[axis] * choices[axis] / 256;
    const int64_t rest = whole.dims[axis] - box[axis];
    box[2 + axis] = rest - rest * choices[2 + axis] / 256;
  }
  return box;
}

// The quick look at a header may pass a bad file, but must agree about a good one.
void compare_headers(Bytes file) {
  const std::optional<Header> quick = peek_jpeg(file, true);
  if (!quick) return;
  try {
    fuzz::require(*quick == kJpeg.read_header(file, true), "both read the same header");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

// Seeds are files that both decoders must take.
void note_refusal(const char* why) {
  fuzz::require(std::getenv("OPDOCK_FUZZ_SEEDS") == nullptr, why);
}

// The message of the error, or else nothing.
template <class Body>
std::string error_of(const Body& body) {
  try {
    body();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

void compare_cpu(Bytes file, const SequentialJpeg& found, const Box& part, Pixels pixels) {
  const auto channels = static_cast<int>(pixel_bytes(found.header, pixels));
  std::vector<uint8_t> ours(part.height * part.width * channels), expected(ours.size());
  bool is_taken = true;
  const std::string error =
      error_of([&] { is_taken = cpu::decode(found, part, channels, ours.data()); });
  if (!is_taken) {
    note_refusal("the CPU's decoder takes the file");
    return;
  }
  const std::string expected_error =
      error_of([&] { kLibjpegAlone.decode_part(file, pixels, part, expected.data()); });
  fuzz::require(
      error == expected_error,
      text("the CPU's decoder says '", error, "', and libjpeg '", expected_error, "'").c_str());
  fuzz::require(!error.empty() || ours == expected, "the CPU's decoder gives libjpeg's pixels");
}

}  // namespace

void fuzz::test(std::string_view input) {
  if (input.size() < kChoices || !input.substr(kChoices).starts_with("\xFF\xD8\xFF")) return;
  const Bytes all(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  const Bytes file = all.subspan(kChoices);
  compare_headers(file);
  device::Task task{};
  if (read_sequential(file, true, task.file) != nullptr || device::why_unfit(task.file) != nullptr)
    return;
  const Header& header = task.file.header;
  if (header.height * header.width > kMostPixels) return;

  const auto mode = static_cast<Mode>(all[0] % 3);
  const std::array corners = box_from(all.subspan(2), shape_of(header, header.whole(), mode));
  std::array<int64_t, 1> four{4}, length{std::ssize(file)};
  const od_tensor box = lent(corners.data(), dtype_of<int32_t>(), four);
  task.part = stored_part(header, &box);
  Shape shape = shape_of(header, task.part, mode);
  compare_cpu(file, task.file, task.part, mode == Mode::kRgb ? Pixels::kRgb8 : Pixels::kAsStored);
  task.channels = static_cast<int>(shape.dims[2]);
  std::vector<uint8_t> expected(shape.dims[0] * shape.dims[1] * shape.dims[2]);
  const int lead = all[1] / 16 % 4;
  std::vector<uint8_t> found(lead + expected.size(), 0x5A);
  task.pixels = reinterpret_cast<uintptr_t>(&found[lead]);
  if (const char* refusal = decode_as_device(task, all[1] % 16)) {
    note_refusal(refusal);
    return;
  }

  const od_tensor data = lent(file.data(), dtype_of<uint8_t>(), length);
  const od_tensor image = lent(nullptr, shape.dtype, {shape.dims, 3});
  File reference(&data);
  reference.format = &kLibjpegAlone;
  const std::string error =
      error_of([&] { reference.decode(mode, true, &box, &image, expected.data()); });
  require(error.empty(),
          text("the GPU's decoder takes a file of which libjpeg says: ", error).c_str());
  expected.insert(expected.begin(), lead, 0x5A);
  require(found == expected, "the GPU's decoder gives libjpeg's pixels");
}
