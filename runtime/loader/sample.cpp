#include "loader/sample.hpp"

#include <fcntl.h>

#include <atomic>

#include "support/files.hpp"

namespace od::rt {
namespace {

TensorPtr make_on_host(const Shape& shape) {
  Queues none(nullptr, thread_blocks());
  return make_tensor(none, host_device(), shape);
}

TensorPtr bytes_in(const File& file, int64_t size) {
  TensorPtr bytes = make_on_host({dtype_of<uint8_t>(), {size}});
  if (std::cmp_less(file.read({View(bytes->get()).data<char>(), static_cast<size_t>(size)}),
                    size)) {
    fail(OD_ERROR_IO, "the file shrank while it was being read");
  }
  return bytes;
}

}  // namespace

void Sample::read(const std::string& base, int64_t* room) try {
  if (!std::exchange(has_all_fields, true)) {
    if (!path.empty()) fields.insert(fields.begin(), nullptr);
    if (label) {
      fields.push_back(make_on_host({dtype_of<int64_t>(), {}}));
      *View(fields.back()->get()).data<int64_t>() = *label;
    }
  }
  if (!lacks_file()) return;
  // Opening a FIFO would otherwise wait for its writer.
  const File file(path.starts_with('/') ? path : text(base, "/", path), O_RDONLY | O_NONBLOCK);
  const std::optional<int64_t> size = file.size();
  if (!size) fail(OD_ERROR_IO, "it is not a regular file");
  file_bytes = *size;
  if (room == nullptr || std::atomic_ref(*room).fetch_sub(file_bytes) > 0) {
    fields[0] = bytes_in(file, file_bytes);
  } else {
    (void)::posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_WILLNEED);
  }
} catch (...) {
  problem = std::move(Failure::current().causes().front());
}

Cause Sample::blame(Cause cause) const {
  cause.message = text(path.empty() ? text("sample ", index) : path, ": ", cause.message);
  cause.sample = index;
  return cause;
}

}  // namespace od::rt
