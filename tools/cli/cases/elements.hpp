// The elements of host tensors, of any named dtype.
#pragma once

#include <random>

#include "cases/case.hpp"

namespace od::cli {

// Its output is fixed by the standard, so a seed gives the same case everywhere.
using Random = std::mt19937_64;

// From `least` to `most`, both included.
inline int64_t draw(Random& random, int64_t least, int64_t most) {
  return least + static_cast<int64_t>(random() % static_cast<uint64_t>(most - least + 1));
}

inline bool is_floating(DLDataType dtype) {
  return dtype.code == kDLFloat || dtype.code == kDLBfloat || dtype.code == kDLComplex ||
         (bit_of(dtype) & kFloat8Dtypes) != 0;
}

// The dtype of a complex number's two parts, or the dtype itself.
DLDataType part_of(DLDataType dtype);

// Of a dtype that is not complex. Every value of each is exact in the result.
long double read_number(DLDataType dtype, const std::byte* at);

// Rounds it to the dtype.
void write_number(DLDataType dtype, std::byte* at, long double number);

// The numbers of a compact tensor: two for a complex element, and the bytes of an unnamed dtype.
struct Parts {
  explicit Parts(View tensor)
      : dtype(part_of(tensor.dtype())),
        step(bit_of(dtype) != OD_OTHER_DTYPE ? item_size(dtype) : 1),
        count(tensor.bytes() / step),
        data(tensor.data()) {}

  long double operator[](int64_t at) const { return read_number(dtype, data + at * step); }
  void set(int64_t at, long double number) const { write_number(dtype, data + at * step, number); }

  DLDataType dtype;
  int64_t step, count;
  std::byte* data;
};

// Of a float that is not complex.
struct FloatFormat {
  double largest, least_normal, epsilon;
};
FloatFormat format_of(DLDataType dtype);

// What the elements are where a case does not give them. Floats are always finite.
enum class Data : uint8_t {
  kAny,
  kSmall,     // integers from 0 to 3, as suits sizes and positions
  kPositive,  // integers from 1 to 3 and floats between 0 and 1, as suits divisors and logarithms
  kZeros,     // as suits indices
  kTies,      // three values
  kSmooth,    // floats of either sign, from 0.25 to 2, where a derivative is likely
  kWide,      // five times those, which reaches the bends of activations
  kLarge,     // huge and tiny, but so that float32 holds a sum of squares
  kLimits     // the ends of the dtype's range
};

// A compact tensor with the spec's values, or random ones.
Tensor make_elements(const InputSpec& spec, Random& random, Data data);

}  // namespace od::cli
