// Describes JPEG files to the device's kernels, and lays out the memory that those work in.
#pragma once

#include <functional>

#include "codec/decode/device/launch.hpp"
#include "codec/decode/jpeg_markers.hpp"

namespace od::codec::device {

struct Task {
  SequentialJpeg file;
  Box part;  // of the stored image, and not empty
  int channels;
  Address pixels;
};

// Returns why the kernels cannot count that file's bits or pixels, or nullptr.
const char* why_unfit(const SequentialJpeg& file);

// What the kernels need for a task, besides its scan and its place in a table.
int64_t working_bytes(const Task& task);

// Gives the device's address of that many bytes, a multiple of 16.
using Allocate = std::function<Address(int64_t bytes)>;

// What a launch is given, in host memory that the caller uploads.
class Table {
 public:
  static int64_t bytes_for(int64_t images) { return images * (kRecordsAt + kRecordBytes); }

  Table(std::byte* memory, int64_t images);

  // The device has the scan at `raw`, and may read it in whole aligned quads.
  void add(const Task& task, Address raw, const Allocate& allocate);
  [[nodiscard]] uint groups(int stage) const;

  // The verdicts are the first bytes. Once they have been downloaded, this says what the file is if
  // the host must decode it, and is otherwise nullptr.
  [[nodiscard]] int64_t verdict_bytes() const { return kFirstGroupsAt * images_; }
  [[nodiscard]] const char* refusal(int64_t image) const;

 private:
  std::byte* memory_;
  int64_t images_, added_ = 0;
  std::array<uint, kDivisions> groups_{};
};

}  // namespace od::codec::device
