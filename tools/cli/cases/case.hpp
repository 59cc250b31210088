// A call in words, as a descriptor's examples give it: "uint8[48,64,3] int32[4]=0,0,8,8".
#pragma once

#include <opdock/opdock.hpp>
#include <string>
#include <vector>

namespace od::cli {

// Those that an open set is tried with. float8 must be asked for.
constexpr od_dtypes kNamedDtypes = OD_OTHER_DTYPE - 1;

struct InputSpec {
  DLDataType dtype{};  // has no lanes for an input that is left out, which is written "-"
  std::vector<int64_t> dims;
  std::string values;  // "0,0,8,8", or empty where any elements do

  [[nodiscard]] bool is_given() const { return dtype.lanes != 0; }
  // It stops growing far beyond any size that can be run.
  [[nodiscard]] int64_t size() const;
  [[nodiscard]] Shape shape() const { return {dtype, dims}; }
};

using SampleSpec = std::vector<InputSpec>;

struct Case {
  // `inputs` has the samples of a batch between semicolons. Throws od::Error.
  static Case parse(std::string_view inputs, std::string_view attrs);

  [[nodiscard]] std::string inputs() const;
  [[nodiscard]] bool has_values() const;
  // The elements of its largest input, summed over the samples.
  [[nodiscard]] int64_t size() const;

  std::vector<SampleSpec> samples;  // at least one, and all with as many inputs
  std::string attrs;
};

// A variadic stands for every index from its own on.
inline const od_arg_desc& argument_at(const od_arg_desc* const* list, size_t index) {
  return *list[std::min(index, Items(list).size() - 1)];
}
inline bool has_flag(const od_arg_desc& argument, uint64_t flag) {
  return (argument.flags & flag) != 0;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators);
// Throws od::Error. Extents are joined by `separator`.
std::vector<int64_t> parse_dims(std::string_view dims, char separator);

}  // namespace od::cli
