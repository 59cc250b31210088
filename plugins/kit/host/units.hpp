// The host's side of the engine units.kit.
#pragma once

#include <opdock/cpp/indexer.hpp>
#include <vector>

#include "image/kernels.hpp"
#include "opdock/kit/detail/launcher.hpp"
#include "opdock/kit/detail/vectors.hpp"

namespace od::kit {

struct Grid {
  std::byte* data;
  int64_t rows, columns, parts;
  int unit;
};

// The largest that divides an element.
inline int unit_for(int64_t item) { return item % 4 == 0 ? 4 : static_cast<int>(item); }

template <class Engine>
class UnitsOf {
 public:
  using Params = typename Engine::OwnParams;

  explicit UnitsOf(Call call) : call_(call), launcher_(call, Engine::kProgram, 1) {}

  Table& table() { return launcher_.table(); }

  // Returns the offset in the table of `count` values, of which entry(index) gives each.
  template <class Entry>
  uint32_t list(int64_t count, const Entry& entry) {
    const uint32_t offset = table().add(count * sizeof(entry(0)));
    for (int64_t at = 0; at < count; ++at) {
      const auto value = entry(at);
      std::memcpy(table().at(offset) + at * sizeof value, &value, sizeof value);
    }
    return offset;
  }

  void add(const Grid& grid, Params params) {
    const int64_t count = grid.rows * grid.columns * grid.parts;
    if (count == 0) return;
    if (count > INT32_MAX) fail(OD_ERROR_VALUE, "an image of the result has over 2^31 elements");
    params.parts = std::bit_cast<Divisor>(od::Divisor(static_cast<uint32_t>(grid.parts)));
    if (call_.device().device_type == kDLCPU) return works_.push_back({grid, params});
    constexpr int64_t kRounds = 4;
    Sample sample{};
    sample.y.data = grid.data;
    sample.y.height = grid.rows;
    sample.y.width = grid.columns;
    sample.params = list(1, [&](int64_t) { return params; });
    const Cut cut{grid.columns * grid.parts, grid.rows, kGroupThreads * 4 / grid.unit, kRounds};
    launcher_.add(0, {kApply, 1, grid.unit}, job_for(sample, cut), 1);
  }

  // On the CPU, make_row(grid, params, table, row) makes each.
  template <class MakeRow>
  void run(const MakeRow& make_row) {
    launcher_.launch();
    if (works_.empty()) return;
    const auto row_bytes = [](const Grid& grid) { return grid.columns * grid.parts * grid.unit; };
    const Address tables = address_of(table().at(0));
    const int64_t grain = grain_for(works_[0].grid.rows * row_bytes(works_[0].grid));
    call_.parallel_for(std::ssize(works_), grain, [&](int64_t at, int64_t last) {
      for (; at < last; ++at) {
        const Work& work = works_[at];
        call_.parallel_for(work.grid.rows, grain_for(row_bytes(work.grid)),
                           [&](int64_t row, int64_t end) {
                             for (; row < end; ++row)
                               make_row(work.grid, work.params, tables, static_cast<int>(row));
                           });
      }
    });
  }

  // The CPU has a loop of its own for each of these units, and for 1, 3 and 4 parts.
  template <int... kUnits>
  void run() {
    run([](const Grid& grid, const Params& params, Address tables, int row) {
      with_constant<kUnits...>(grid.unit, [&](auto unit) {
        with_constant<0, 1, 3, 4>(
            grid.parts == 2 || grid.parts > 4 ? 0 : static_cast<int>(grid.parts), [&](auto parts) {
              make_units<decltype(unit)::value, decltype(parts)::value>(grid, params, tables, row);
            });
      });
    });
  }

 private:
  struct Work {
    Grid grid;
    Params params;
  };

  template <int kUnit, int kParts>
  static void make_units(const Grid& grid, const Params& given, Address tables, int row) {
    using Unit =
        std::conditional_t<kUnit == 1, uint8_t, std::conditional_t<kUnit == 2, uint16_t, uint32_t>>;
    vectorised([&] {
      const Params params = given;
      const int columns = static_cast<int>(grid.columns),
                parts = kParts != 0 ? kParts : static_cast<int>(grid.parts);
      Unit* const to = reinterpret_cast<Unit*>(grid.data) + int64_t{row} * columns * parts;
      OD_INDEPENDENT_LOOP
      for (int column = 0; column < columns; ++column) {
        for (int part = 0; part < parts; ++part)
          to[int64_t{column} * parts + part] =
              Engine::make(row, column, part, kUnit, params, tables);
      }
    });
  }

  Call call_;
  Launcher launcher_;
  std::vector<Work> works_;
};

// Gives an operator one function as its kernel on each device. It sees the whole batch.
template <auto Run, auto LacksOnVulkan, auto Supports = nullptr>
Op& add_unit_kernels(Op& op, od_dtypes dtypes, uint64_t traits = 0, const char* name = nullptr) {
  traits |= OD_KERNEL_BATCH;
#if OPDOCK_CUDA
  op.cuda<Run, Supports>({dtypes, traits | OD_KERNEL_CAPTURE, 0, name});
#endif
#if OPDOCK_VULKAN
  op.vulkan<Run, image::both<Supports, LacksOnVulkan>>({dtypes, traits, 0, name});
#endif
  return op.cpu<Run, Supports>({dtypes, traits, 0, name});
}

}  // namespace od::kit
