#include "run/load.hpp"

#include "failure.hpp"
#include "files/npy.hpp"

namespace od::cli {
namespace {

constexpr std::string_view kJpegMagic = "\xFF\xD8\xFF";
constexpr std::string_view kPngMagic = "\x89PNG\r\n\x1A\n";

void require_image(std::string_view head) {
  if (head.starts_with(kJpegMagic) || head.starts_with(kPngMagic)) return;
  if (head.empty()) fail(OD_ERROR_DATA, "the file is empty; expected JPEG, PNG or .npy");
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) {
    fail(OD_ERROR_DATA, "it is a zip archive, such as .npz; save each array with numpy.save");
  }
  fail(OD_ERROR_DATA, "it is not a JPEG, PNG or .npy file");
}

Tensor read_bytes(InputFile file) {
  const Shape shape(dtype_of<uint8_t>(), {std::ssize(file.all())});
  return std::move(file).into_tensor(0, shape);
}

}  // namespace

Loader::Loader(const Runner& runner, const Step& first, const std::string& decode_attrs)
    : runner_(runner), first_(first) {
  if (decode_attrs.empty()) return;
  if (first.name() == kDecode) {
    misuse("--decode does not apply to a chain that starts with ", kDecode,
           "; write the attributes after that name");
  }
  decoder_ = plan_codec(kDecode, decode_attrs);
}

std::vector<Tensor> Loader::load(const std::vector<std::string>& names) {
  std::vector<Tensor> tensors(names.size());
  for (size_t at = 0; at < names.size(); ++at) {
    tensors[at] =
        about_file(names[at], [&] { return load_one(names[at], *first_.inputs[at].arg); });
  }
  return tensors;
}

Tensor Loader::load_one(const std::string& name, const od_arg_desc& arg) {
  InputFile file(name);
  const std::string_view head = file.first(kPngMagic.size());
  if (head.starts_with(kNpyMagic)) return read_npy(std::move(file));
  if (is_host_bytes(arg)) return read_bytes(std::move(file));
  require_image(head);
  if (!decoder_) decoder_ = plan_codec(kDecode, "");
  return runner_.run(*decoder_, {read_bytes(std::move(file))}, name).front();
}

}  // namespace od::cli
