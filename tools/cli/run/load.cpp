#include "run/load.hpp"

#include "failure.hpp"
#include "files/names.hpp"
#include "files/npy.hpp"
#include "run/chain.hpp"

namespace od::cli {
namespace {

void require_image(std::string_view head) {
  if (!image_format_of(head).empty()) return;
  if (head.empty()) fail(OD_ERROR_DATA, "the file is empty; expected JPEG, PNG or .npy");
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) {
    fail(OD_ERROR_DATA, "it is a zip archive, such as .npz; save each array with numpy.save");
  }
  fail(OD_ERROR_DATA, "it is not a JPEG, PNG or .npy file");
}

}  // namespace

Tensor read_bytes(InputFile file) {
  const Shape shape(dtype_of<uint8_t>(), {std::ssize(file.all())});
  return std::move(file).into_tensor(0, shape);
}

Reader::Reader(const Runner& runner, const Program& program, const std::string& decode_attrs)
    : runner_(runner), program_(program) {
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
  std::vector<Tensor> tensors(names.size());
  for (size_t at = 0; at < names.size(); ++at) {
    tensors[at] = about_file(names[at], [&] { return read(names[at], program_.inputs[at]); });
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

Tensor Reader::read(const std::string& name, const Slot& slot) {
  InputFile file(name);
  const std::string_view head = file.first(kLongestMagic);
  if (head.starts_with(kNpyMagic)) return read_npy(std::move(file));
  if (slot.holds_bytes) return read_bytes(std::move(file));
  require_image(head);
  return runner_.run(decoder(), {read_bytes(std::move(file))}, {name}).front();
}

}  // namespace od::cli
