#include "run/load.hpp"

#include "failure.hpp"
#include "files/names.hpp"
#include "files/npy.hpp"
#include "run/chain.hpp"

namespace od::cli {
namespace {

// Before all of it is read, which may be endless.
void require_image(std::string_view head) {
  using namespace std::string_view_literals;
  const auto begins = [head](std::string_view mark) { return head.starts_with(mark); };
  if (!image_format_of(head).empty() || head.find("ftyp") == 4 ||
      std::ranges::any_of(std::array{"GIF8"sv, "BM"sv, "II"sv, "MM\0"sv}, begins)) {
    return;
  }
  if (head.empty()) fail(OD_ERROR_DATA, "the file is empty; expected an image or .npy");
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) {
    fail(OD_ERROR_DATA, "it is a zip archive, such as .npz; save each array with numpy.save");
  }
  fail(OD_ERROR_DATA, "it is not a JPEG, PNG, WebP, GIF, BMP, TIFF, AVIF or .npy file");
}

bool has_16_bits(View file) try {
  const Prepared unchanged(kDecode, "mode=unchanged");
  Shape shape;
  check(od_infer(unchanged.get(), 1, std::array{file.get()}.data(), 1,
                 std::array<od_shape*, 1>{&shape}.data(), 1));
  return bit_of(shape.dtype) == OD_UINT16;
} catch (const Error&) {
  return false;  // its decoding says why
}

// Other operators take numbers that are meant for 8 bits, such as a mean or a threshold.
bool only_moves_pixels(const Program& program) {
  constexpr std::array<std::string_view, 13> kMovers{
      "core.copy",  "core.formula", "core.stack", "core.transpose", "image.channels",
      "image.crop", "image.flip",   "image.pad",  "image.resize",   "image.rotate",
      "image.warp", "image.window", kEncode};
  return !program.is_preview &&
         std::ranges::all_of(Items(program.graph.explain()->steps), [&](const od_graph_step* step) {
           const std::string_view name = step->name;
           return step->kind != OD_STEP_NODE || name.starts_with("random.") ||
                  std::ranges::count(kMovers, name) != 0;
         });
}

}  // namespace

Tensor read_bytes(InputFile file) {
  const Shape shape(dtype_of<uint8_t>(), {std::ssize(file.all())});
  return std::move(file).into_tensor(0, shape);
}

Reader::Reader(const Runner& runner, const Program& program, const std::string& decode_attrs,
               bool are_outputs_deep)
    : runner_(runner),
      program_(program),
      may_keep_depth_(decode_attrs.empty() && are_outputs_deep && only_moves_pixels(program)) {
  if (decode_attrs.empty()) return;
  if (std::ranges::all_of(program.inputs, &Slot::holds_bytes)) {
    misuse("--decode does not apply where the files' bytes are taken, as by ", kDecode,
           "; write the attributes after that name");
  }
  decoder_ = plan_codec(kDecode, decode_attrs);
  const Prepared decode(kDecode, decode_attrs);
  keeps_all_ =
      std::ranges::any_of(Items(od_prepared_attrs(decode.get())), [](const od_value* attr) {
        return attr->name == std::string_view("mode") &&
               attr->text == std::string_view("unchanged");
      });
}

std::vector<Tensor> Reader::run(const std::vector<std::string>& names, uint64_t first_index) {
  std::vector<File> files;
  files.reserve(names.size());
  for (size_t at = 0; at < names.size(); ++at)
    files.push_back(about_file(names[at], [&] { return read(names[at], program_.inputs[at]); }));
  const auto is_deep = [](const File& file) { return file.is_image && has_16_bits(file.content); };
  if (may_keep_depth_ && std::ranges::all_of(files, is_deep)) {
    try {
      return run_on(files, names, plan_codec(kDecode, "mode=unchanged"), first_index);
    } catch (const Error& error) {
      if (error.code() != OD_ERROR_TYPE && error.code() != OD_ERROR_VALUE) throw;
    }
  }
  const bool decodes = std::ranges::any_of(files, &File::is_image);
  return run_on(files, names, decodes ? decoder() : program_, first_index);
}

std::vector<Tensor> Reader::run_on(const std::vector<File>& files,
                                   const std::vector<std::string>& names, const Program& decoding,
                                   uint64_t first_index) const {
  std::vector<Tensor> tensors(names.size());
  for (size_t at = 0; at < names.size(); ++at) {
    const auto decode = [&] {
      return runner_.run(decoding, {files[at].content}, {names[at]}).front();
    };
    tensors[at] = files[at].is_image ? about_file(names[at], decode) : files[at].content;
  }
  try {
    return runner_.run(program_, tensors, {.first_index = first_index});
  } catch (const Error& error) {
    std::string blamed;
    for (size_t at = 0; at < names.size(); ++at) {
      const size_t sample = program_.inputs[at].sample;
      if (error.sample() != OD_NO_SAMPLE && std::cmp_not_equal(sample, error.sample())) continue;
      blamed += text(blamed.empty() ? "" : ", ", names[at]);
    }
    if (blamed.empty()) throw;
    fail(error.code(), blamed, ": ", error.what());
  }
}

const Program& Reader::decoder() {
  const std::scoped_lock lock(mutex_);
  return decoder_ ? *decoder_ : decoder_.emplace(plan_codec(kDecode, ""));
}

Reader::File Reader::read(const std::string& name, const Slot& slot) {
  InputFile file(name);
  const std::string_view head = file.first(kLongestMagic);
  if (head.starts_with(kNpyMagic)) return {read_npy(std::move(file)), false};
  if (!slot.holds_bytes) require_image(head);
  return {read_bytes(std::move(file)), !slot.holds_bytes};
}

}  // namespace od::cli
