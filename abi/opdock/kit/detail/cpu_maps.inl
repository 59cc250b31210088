#include "opdock/kit/detail/cpu_maps.hpp"

namespace od::kit {
namespace {

template <int kChannels>
constexpr auto kAlphaFlags = [] {
  std::array<uint8_t, kAlphaElements> flags{};
  for (int at = kChannels - 1; at < kAlphaElements; at += kChannels) flags[at] = 1;
  return flags;
}();

}  // namespace

void map_runs(Call call, const Sample& sample, const void* params, void (*map)(const Run&)) {
  image::each_run(
      call, sample.x, sample.item, image::Target(sample.y, sample.item),
      [&](std::byte* to, const std::byte* from, int64_t pixels) {
        map({to, from, pixels, static_cast<int>(sample.x.channels), sample.item != 1, params});
      });
}

void map_on_cpu(Call call, const Recipe& recipe, void (*map)(const Run&)) {
  Table table(call);
  each_sample(call, recipe, table, [&](const Sample& sample) {
    const auto map_all = [&](const Sample& some) {
      map_runs(call, some, table.at(some.params), map);
    };
    sample.params_step == 0 ? map_all(sample) : each_image(call, sample, map_all);
  });
}

const uint8_t* alpha_flags(int channels) {
  if (channels % 2 == 1) return nullptr;
  return channels == 2 ? kAlphaFlags<2>.data() : kAlphaFlags<4>.data();
}

}  // namespace od::kit
