// Numbers of the usual distributions. They use only operations that IEEE 754 rounds correctly, and
// not the C library's logarithm, so that they are the same everywhere.
#pragma once

#include "random/draws.hpp"

namespace od::random {

double standard_normal(Words& words);
double beta(Words& words, double first, double second);
// Above 0, with a mean of 1.
double exponential(Words& words);

}  // namespace od::random
