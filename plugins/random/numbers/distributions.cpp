#include "random/numbers/distributions.hpp"

#include <cmath>
#include <numbers>

namespace od::random {
namespace {

// For a finite number above 0. The series of artanh does the part from 1/sqrt(2) to sqrt(2).
double logarithm(double number) {
  int exponent = 0;
  double rest = std::frexp(number, &exponent);
  if (rest < std::numbers::sqrt2 / 2) {
    rest *= 2;
    --exponent;
  }
  const double ratio = (rest - 1) / (rest + 1);
  double sum = 0;
  for (int power = 21; power > 0; power -= 2) sum = sum * ratio * ratio + 1.0 / power;
  return 2 * ratio * sum + exponent * std::numbers::ln2;
}

double power_of_e(double number) {
  number = std::clamp(number, -800.0, 800.0);
  const double twos = std::nearbyint(number / std::numbers::ln2);
  const double rest = number - twos * std::numbers::ln2;
  double sum = 1;
  for (int power = 14; power > 0; --power) sum = 1 + sum * rest / power;
  return std::ldexp(sum, static_cast<int>(twos));
}

// Marsaglia and Tsang's method. Its logarithm, since a small shape gives tiny numbers.
double log_of_gamma(Words& words, double shape) {
  const double boost = shape < 1 ? -exponential(words) / shape : 0;
  const double mode = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  while (true) {
    const double normal = standard_normal(words), root = 1 + normal / std::sqrt(9 * mode);
    if (root <= 0) continue;
    const double log_of_cube = 3 * logarithm(root);
    if (-exponential(words) < normal * normal / 2 + mode * (1 - root * root * root + log_of_cube))
      return logarithm(mode) + log_of_cube + boost;
  }
}

}  // namespace

double exponential(Words& words) { return -logarithm(words.fraction()); }

// Marsaglia's polar method.
double standard_normal(Words& words) {
  while (true) {
    const double x = 2 * words.fraction() - 1, y = 2 * words.fraction() - 1;
    const double square = x * x + y * y;
    if (square < 1) return x * std::sqrt(-2 * logarithm(square) / square);
  }
}

double beta(Words& words, double first, double second) {
  const double own = log_of_gamma(words, first), other = log_of_gamma(words, second);
  return 1 / (1 + power_of_e(other - own));
}

}  // namespace od::random
