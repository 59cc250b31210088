#include "files/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <memory>

namespace od::cli {
namespace {

struct HeldBytes {
  od_tensor tensor{};
  std::string bytes;
  Shape shape;
  std::array<int64_t, OD_MAX_RANK> strides{};
};

}  // namespace

InputFile::InputFile(std::string name) : name_(std::move(name)) {
  // Opening /dev/stdin anew would fail for a socket, and lose the position in a file.
  const bool is_standard = name_ == "-" || name_ == "/dev/stdin";
  file_ = Descriptor(is_standard ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                 : ::open(name_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file_ || ::fstat(file_.get(), &status) != 0) fail_io("read", name_);
  if (S_ISREG(status.st_mode)) known_size_ = static_cast<size_t>(status.st_size);
}

std::string_view InputFile::first(size_t count) {
  constexpr size_t kChunk = size_t{64} << 10;
  bytes_.reserve(std::min(count, known_size_ + kChunk));
  while (bytes_.size() < count && !has_ended_) {
    const size_t before = bytes_.size();
    bytes_.resize(before + std::min(count - before, kChunk));
    const ssize_t got = ::read(file_.get(), &bytes_[before], bytes_.size() - before);
    if (got < 0 && errno != EINTR) fail_io("read", name_);
    bytes_.resize(before + static_cast<size_t>(std::max<ssize_t>(got, 0)));
    has_ended_ = got == 0;
  }
  return std::string_view(bytes_).substr(0, count);
}

Tensor InputFile::into_tensor(size_t offset, const Shape& shape, bool fortran_order) && {
  auto held = std::make_unique<HeldBytes>();
  held->bytes = std::move(bytes_);
  held->shape = shape;
  int64_t stride = 1;
  for (int step = 0; step < shape.ndim; ++step) {
    const int axis = fortran_order ? step : shape.ndim - 1 - step;
    held->strides[axis] = stride;
    stride *= std::max<int64_t>(shape.dims[axis], 1);
  }
  od_tensor& tensor = held->tensor;
  tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor.dl_tensor = {held->bytes.data(),   kCpu,  shape.ndim, shape.dtype, held->shape.dims,
                      held->strides.data(), offset};
  tensor.deleter = [](od_tensor* self) { delete static_cast<HeldBytes*>(self->manager_ctx); };
  tensor.manager_ctx = held.release();
  return Tensor::import(&tensor);
}

}  // namespace od::cli
