#include "run/originals.hpp"

#include "failure.hpp"
#include "files/input_file.hpp"
#include "files/names.hpp"
#include "files/npy.hpp"

namespace od::cli {
namespace {

bool has_alpha(View image) { return image.shape(2) % 2 == 0; }

bool is_opaque(View image) {
  const int64_t item = image.item_size(), pixel = image.shape(2) * item;
  for (int64_t at = 0; at < image.bytes(); ++at) {
    if (at % pixel >= pixel - item && image.data<uint8_t>()[at] != UINT8_MAX) return false;
  }
  return true;
}

std::string_view text_of(View bytes) {
  return {bytes.data<char>(), static_cast<size_t>(bytes.bytes())};
}

bool would_replace(const Destination& destination, const std::string& input) {
  struct stat status{};
  return destination.kind == Destination::Kind::kFile && destination.existing &&
         ::stat(input == "-" ? "/dev/stdin" : input.c_str(), &status) == 0 &&
         status.st_dev == destination.existing->st_dev &&
         status.st_ino == destination.existing->st_ino;
}

// Frames are counted only in the formats that can be written.
bool may_have_frames(std::string_view file) {
  constexpr uint8_t kAnimated = 2;
  const std::string_view format = image_format_of(file);
  if (format == "png")
    return file.substr(0, file.find("IDAT")).find("acTL") != std::string_view::npos;
  if (format == "webp") return file.size() > 20 && file[15] == 'X' && (file[20] & kAnimated) != 0;
  return !file.starts_with("BM");
}

const char* what_is_lost(const OutputFile& output, bool is_decoded_by_program,
                         const Reader& reader) {
  const Tensor file = read_bytes(InputFile(output.destination.path));
  const std::string_view bytes = text_of(file);
  if (image_format_of(bytes) == "jpeg" || bytes.starts_with(kNpyMagic)) return nullptr;
  if (may_have_frames(bytes)) return "further frames";
  const Prepared unchanged(kDecode, "mode=unchanged max_pixels=281474976710656");
  const Tensor original = unchanged(file);
  if (!is_decoded_by_program && reader.keeps_all()) return nullptr;
  const bool is_image = output.preamble.empty() && !image_format_of(text_of(output.body)).empty();
  const Tensor result = is_image ? unchanged(output.body) : Tensor();
  if (original.item_size() > (result ? result.item_size() : 1)) return "16 bits";
  return has_alpha(original) && !(result && has_alpha(result)) && !is_opaque(original) ? "alpha"
                                                                                       : nullptr;
}

}  // namespace

void protect_originals(const std::vector<std::string>& inputs, const Program& program,
                       const Reader& reader, std::span<const OutputFile> outputs) {
  for (const OutputFile& output : outputs) {
    for (size_t at = 0; at < inputs.size(); ++at) {
      if (!would_replace(output.destination, inputs[at])) continue;
      if (const char* lost = what_is_lost(output, program.inputs[at].holds_bytes, reader)) {
        fail(OD_ERROR_VALUE, output.destination.name,
             ": the result would replace this input, whose ", lost,
             " it lacks. Give -o another name; or, to keep 16 bits and alpha, decode with --decode "
             "mode=unchanged");
      }
    }
  }
}

}  // namespace od::cli
