#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace od::kit {

using Histogram = std::array<uint32_t, 256>;

// Adds the first pixels to the histograms of their first channels, with vectors. Returns how many
// it took, which is none on a processor without the instructions.
int64_t count_with_vectors(const uint8_t* from, int64_t pixels, int channels,
                           std::span<Histogram> histograms);

}  // namespace od::kit
