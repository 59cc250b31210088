// c++ -std=c++20 -O2 -shared -fPIC $(opdock config --cflags) histogram.cpp -o histogram.so
#include <opdock/plugin.hpp>

static od::Shape one_for_each_bin(int bins) { return {od::dtype_of<int64_t>(), {bins}}; }

static void histogram(od::In<uint8_t> x, od::Out<int64_t> counts, int bins) {
  for (int bin = 0; bin < bins; ++bin) counts[bin] = 0;
  for (int64_t i = 0; i < x.size(); ++i) ++counts[x[i] * bins / 256];
}

OD_PLUGIN("stats", "1.0.0",
          od::op("histogram", "Counts the elements in bins of equal width.")
              .input("x")
              .output("counts")
              .attr("bins", 16, {.range = {{1, 256}}})
              .shapes<one_for_each_bin>()
              .cpu<histogram>());
