#include "loader/sample.hpp"

#include <fcntl.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>

#include "platform.hpp"
#include "support/files.hpp"

namespace od::rt {
namespace {

std::span<char> bytes_of(const Tensor& tensor) {
  const View view(tensor.get());
  return {view.data<char>(), static_cast<size_t>(view.size())};
}

int64_t parse_integer(std::string_view content) {
  constexpr std::string_view kSpace = " \t\r\n";
  content.remove_prefix(std::min(content.find_first_not_of(kSpace), content.size()));
  content = content.substr(0, content.find_last_not_of(kSpace) + 1);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(content.begin(), content.end(), value);
  if (error != std::errc() || end != content.end()) fail(OD_ERROR_DATA, "it is not an integer");
  return value;
}

void check_text(std::string_view content, int32_t kind) {
  try {
    (void)nlohmann::json(content).dump();
  } catch (const nlohmann::json::type_error&) {
    fail(OD_ERROR_DATA, "it is not UTF-8 text");
  }
  // Python writes numbers that are not finite as words, which JSON lacks.
  if (kind != OD_FIELD_JSON || content.find("NaN") != std::string_view::npos ||
      content.find("Infinity") != std::string_view::npos) {
    return;
  }
  if (!nlohmann::json::accept(content)) fail(OD_ERROR_DATA, "it is not JSON");
}

// The members of one archive share its opening.
class FieldReader {
 public:
  FieldReader(const std::string& base, FileMemory& memory) : base_(base), memory_(memory) {}

  void read(Field& field) {
    if (!field.path.empty()) read_file(field);
    if (field.kind != Field::kInteger) return;
    TensorPtr number = make_host_tensor({dtype_of<int64_t>(), {}});
    *View(number->get()).data<int64_t>() = field.integer;
    field = {.tensor = std::move(number)};
  }

 private:
  void read_file(Field& field) {
    const File& file = open(field.path);
    if (field.member.empty()) field.bytes = size_;
    if (field.offset + field.bytes > size_) fail(OD_ERROR_IO, "the archive has shrunk");
    TensorPtr tensor = field.kind == OD_FIELD_ARRAY
                           ? memory_.take(field.bytes)
                           : make_host_tensor({dtype_of<uint8_t>(), {field.bytes}});
    if (!tensor) {
      platform::will_read(file.descriptor(), field.offset, field.bytes);
      return;
    }
    const std::span<char> to = bytes_of(*tensor);
    if (file.read(to, field.offset) < to.size())
      fail(OD_ERROR_IO, "the file shrank while it was being read");
    const std::string_view content(to.data(), to.size());
    if (field.kind == Field::kInteger) field.integer = parse_integer(content);
    if (field.kind == OD_FIELD_TEXT || field.kind == OD_FIELD_JSON) check_text(content, field.kind);
    field.tensor = std::move(tensor);
  }

  const File& open(const std::string& path) {
    if (file_ && path == path_) return *file_;
    // Opening a FIFO would otherwise wait for its writer.
    const File& file =
        file_.emplace(path.starts_with('/') ? path : text(base_, "/", path), O_RDONLY | O_NONBLOCK);
    const std::optional<int64_t> size = file.size();
    if (!size) fail(OD_ERROR_IO, "it is not a regular file");
    size_ = *size;
    path_ = path;
    return file;
  }

  const std::string& base_;
  FileMemory& memory_;
  std::optional<File> file_;
  std::string path_;
  int64_t size_ = 0;
};

}  // namespace

Field Field::of_text(std::string_view text) {
  Field field{OD_FIELD_TEXT, make_host_tensor({dtype_of<uint8_t>(), {std::ssize(text)}})};
  std::ranges::copy(text, bytes_of(*field.tensor).begin());
  return field;
}

std::string Field::name() const { return member.empty() ? path : text(path, ": ", member); }

void Sample::read(const std::string& base, FileMemory& memory) {
  FieldReader reader(base, memory);
  for (Field& field : fields) {
    if (field.tensor || problem) continue;
    try {
      reader.read(field);
    } catch (...) {
      problem = std::move(Failure::current().causes().front());
      bad_file = field.name();
    }
  }
}

bool Sample::lacks_file() const {
  return !problem && std::ranges::any_of(fields, [](const Field& field) { return !field.tensor; });
}

int64_t Sample::file_bytes() const {
  return std::transform_reduce(fields.begin(), fields.end(), int64_t{0}, std::plus(),
                               std::mem_fn(&Field::bytes));
}

std::string Sample::name() const {
  std::string names = bad_file;
  for (const Field& field : fields) {
    if (bad_file.empty() && !field.path.empty() && field.kind == OD_FIELD_ARRAY)
      names += text(names.empty() ? "" : ", ", field.name());
  }
  return names;
}

Cause Sample::blame(Cause cause) const {
  const std::string own = name();
  cause.message = text(own.empty() ? text("sample ", index) : own, ": ", cause.message);
  cause.sample = index;
  return cause;
}

}  // namespace od::rt
