#include "run/save.hpp"

#include "failure.hpp"
#include "files/names.hpp"
#include "files/npy.hpp"
#include "files/npy_header.hpp"
#include "run/chain.hpp"

namespace od::cli {
namespace {

// The `format` of codec.encode for a name, or nothing.
std::string_view format_named(const std::string& name) {
  const std::string suffix = lower_suffix(name);
  if (suffix == ".png") return "png";
  if (suffix == ".webp") return "webp";
  return suffix == ".jpg" || suffix == ".jpeg" ? "jpeg" : "";
}

// The same for a result that is an image file already.
std::string_view format_held(const Slot& slot, View result) {
  if (!slot.holds_bytes || result.rank() != 1 || !result.is_compact()) return "";
  return image_format_of({result.data<const char>(), static_cast<size_t>(result.size())});
}

std::string disagreement(std::string_view held, std::string_view named) {
  return text(kEncode, " has format=", held, "; this name needs format=", named);
}

}  // namespace

bool tells_format(const std::string& name) {
  return !format_named(name).empty() || lower_suffix(name) == ".npy";
}

const Program& Encoder::encoder_for(std::string_view format) {
  const std::scoped_lock lock(mutex_);
  if (!encoders_.contains(format)) {
    Program made = plan_codec(kEncode, text("format=", format, " ", attrs_));
    encoders_.emplace(format, std::move(made));
  }
  return encoders_.at(format);
}

void Encoder::check(const std::vector<std::string>& names) {
  for (size_t at = 0; at < names.size(); ++at) {
    const std::string& name = names[at];
    const std::string_view format = format_named(name);
    if (format.empty()) {
      if (tells_format(name) || program_.outputs[at].holds_bytes) continue;
      misuse(name, ": the name does not tell the format; expected .png, .jpg, .webp or .npy, a ",
             "chain that ends with ", kEncode, ", or a folder's name that ends in /");
    }
    if (program_.encodes_to.empty()) {
      (void)encoder_for(format);
    } else if (program_.encodes_to != format) {
      misuse(name, ": ", disagreement(program_.encodes_to, format));
    }
  }
  if (!attrs_.empty() && encoders_.empty()) {
    misuse("--encode applies only to a .png, .jpg or .webp output of a chain that does not end ",
           "with ", kEncode);
  }
}

std::string Encoder::suffix_for(const Slot& slot, View result) {
  if (format_held(slot, result) == "jpeg") return ".jpg";
  if (format_held(slot, result) == "webp") return ".webp";
  const bool is_image = (bit_of(result.dtype()) & (OD_UINT8 | OD_UINT16)) != 0 &&
                        result.size() > 0 &&
                        (result.rank() == 2 || (result.rank() == 3 && result.shape(2) <= 4));
  return is_image || format_held(slot, result) == "png" ? ".png" : ".npy";
}

OutputFile Encoder::encode(const Slot& slot, const std::string& name, Tensor result) {
  return about_file(name, [&]() -> OutputFile {
    // Before the download, which a result that does not fit can do without.
    std::string preamble = lower_suffix(name) == ".npy" ? npy_preamble(Shape(result)) : "";
    result = runner_.download(std::move(result), name);
    const std::string_view format = format_named(name);
    const std::string_view held = format_held(slot, result);
    if (!format.empty() && !held.empty() && held != format)
      fail(OD_ERROR_VALUE, disagreement(held, format));
    try {
      if (!format.empty() && held.empty())
        result = runner_.run(encoder_for(format), {result}, {name}).front();
    } catch (const Error& error) {
      const bool misfits = error.code() == OD_ERROR_TYPE || error.code() == OD_ERROR_VALUE;
      if (!misfits || !npy_holds(result.dtype())) throw;
      fail(error.code(), error.what(), "; a .npy file holds the result as it is",
           error.code() == OD_ERROR_TYPE ? ", or end the chain with core.cast" : "");
    }
    return {{}, std::move(preamble), result.is_compact() ? result : result.to(kCpu)};
  });
}

}  // namespace od::cli
