// Gives an operator that lists placements its kernels.
#pragma once

#include "image/general.hpp"
#include "image/place/kernels.hpp"
#include "kit/host/units.hpp"

namespace od::image {

struct Placing {
  std::vector<Placement> placements;
  double value = 0;  // of the fill
};

template <PlaceKernel kPlace, auto List>
void place_usual(Call call) {
  const Placing all = detail::invoke<List>(call.get());
  const int64_t item = call.input(0).item_size();
  kPlace(call, all.placements, item,
         item == 1 ? static_cast<uint32_t>(all.value) * 0x01010101U
                   : std::bit_cast<uint32_t>(static_cast<float>(all.value)));
}

template <auto List>
void place_unusual(Call call) {
  const Placing all = detail::invoke<List>(call.get());
  place_any(call, all.placements, all.value);
}

// `List` takes what a kernel can, and returns a Placing.
template <auto List>
Op& add_placing_kernels(Op& op) {
  add_kernels<place_usual<place_cpu, List>, OD_IF_CUDA(place_usual<place_cuda, List>),
              OD_IF_VULKAN(place_usual<place_vulkan, List>), vulkan::needs_baseline, needs_usual>(
      op);
  return kit::add_unit_kernels<place_unusual<List>, kit::move_unit::why_not_on_vulkan,
                               needs_unusual>(op, 0, 0, "any");
}

}  // namespace od::image
