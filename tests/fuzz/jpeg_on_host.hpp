// Runs the GPU's JPEG decoder on the host. Each array is a block of the heap, of its own exact
// size, so that the address sanitizer sees any access beside it.
#pragma once

#include "codec/decode/device/plan.hpp"

namespace fuzz {

// Returns what the file is if the kernels refuse it. `lead` bytes, up to 15, misalign the scan.
const char* decode_as_device(const od::codec::device::Task& task, int lead);

}  // namespace fuzz
