#include "loader/sample.hpp"

#include <fcntl.h>

#include "support/files.hpp"

namespace od::rt {
namespace {

TensorPtr make_on_host(const Shape& shape) {
  Queues none(nullptr, thread_blocks());
  return make_tensor(none, host_device(), shape);
}

TensorPtr bytes_in(const std::string& path) {
  // Opening a FIFO would otherwise wait for its writer.
  const File file(path, O_RDONLY | O_NONBLOCK);
  const std::optional<int64_t> size = file.size();
  if (!size) fail(OD_ERROR_IO, "it is not a regular file");
  TensorPtr bytes = make_on_host({dtype_of<uint8_t>(), {*size}});
  if (std::cmp_less(file.read({View(bytes->get()).data<char>(), static_cast<size_t>(*size)}),
                    *size)) {
    fail(OD_ERROR_IO, "the file shrank while it was being read");
  }
  return bytes;
}

}  // namespace

void Sample::read(const std::string& base) {
  try {
    if (!path.empty()) {
      fields.insert(fields.begin(), bytes_in(path.starts_with('/') ? path : text(base, "/", path)));
    }
    if (label) {
      fields.push_back(make_on_host({dtype_of<int64_t>(), {}}));
      *View(fields.back()->get()).data<int64_t>() = *label;
    }
  } catch (...) {
    problem = std::move(Failure::current().causes().front());
  }
}

Cause Sample::blame(Cause cause) const {
  cause.message = text(path.empty() ? text("sample ", index) : path, ": ", cause.message);
  cause.sample = index;
  return cause;
}

}  // namespace od::rt
