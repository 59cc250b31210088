#include "loader/sample.hpp"

#include <fcntl.h>

#include "support/files.hpp"

namespace od::rt {

void Sample::read(const std::string& base, FileMemory& memory) try {
  if (!std::exchange(has_all_fields, true)) {
    if (!path.empty()) fields.insert(fields.begin(), nullptr);
    if (label) {
      Queues none(nullptr, thread_blocks());
      fields.push_back(make_tensor(none, host_device(), {dtype_of<int64_t>(), {}}));
      *View(fields.back()->get()).data<int64_t>() = *label;
    }
  }
  if (!lacks_file()) return;
  // Opening a FIFO would otherwise wait for its writer.
  const File file(path.starts_with('/') ? path : text(base, "/", path), O_RDONLY | O_NONBLOCK);
  const std::optional<int64_t> size = file.size();
  if (!size) fail(OD_ERROR_IO, "it is not a regular file");
  file_bytes = *size;
  TensorPtr bytes = memory.take(file_bytes);
  if (!bytes) {
    (void)::posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_WILLNEED);
    return;
  }
  const std::span to(View(bytes->get()).data<char>(), static_cast<size_t>(file_bytes));
  if (file.read(to) < to.size()) fail(OD_ERROR_IO, "the file shrank while it was being read");
  fields[0] = std::move(bytes);
} catch (...) {
  problem = std::move(Failure::current().causes().front());
}

Cause Sample::blame(Cause cause) const {
  cause.message = text(path.empty() ? text("sample ", index) : path, ": ", cause.message);
  cause.sample = index;
  return cause;
}

}  // namespace od::rt
