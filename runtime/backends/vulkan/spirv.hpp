// Reads the instructions of a SPIR-V module.
#pragma once

#include "backends/vulkan/vulkan_backend.hpp"

namespace od::rt::vk {

// In the low half of an instruction's first word.
enum Opcode : uint16_t {
  kExtension = 10,
  kImport = 11,
  kMemoryModel = 14,
  kEntryPoint = 15,
  kExecutionMode = 16,
  kCapability = 17,
  kDecorate = 71
};

// Throws where the code is not SPIR-V.
class Instructions {
 public:
  explicit Instructions(Words code) {
    constexpr uint32_t kMagic = 0x07230203;
    constexpr size_t kHeaderWords = 5;
    if (code.size() <= kHeaderWords || code[0] != kMagic) {
      fail(OD_ERROR_PLUGIN, "the kernel's shader is not SPIR-V");
    }
    rest_ = code.subspan(kHeaderWords);
  }

  // Empty at the end.
  Words next() {
    if (rest_.empty()) return {};
    const size_t length = rest_[0] >> 16;
    if (length == 0 || length > rest_.size()) {
      fail(OD_ERROR_PLUGIN, "the kernel's shader is cut short");
    }
    return std::exchange(rest_, rest_.subspan(length)).first(length);
  }

 private:
  Words rest_;
};

}  // namespace od::rt::vk
