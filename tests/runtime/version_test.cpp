// A host that was built against newer headers.
#include <opdock/loader.hpp>

#include "support/ops.hpp"

namespace test {
namespace {

template <class Struct>
struct Newer : Struct {
  Newer() : Struct{} { this->size = sizeof(Newer); }
  uint64_t added = 0;
};

}  // namespace

TEST_CASE("a newer field is passed over while it is zero, and refused once it is set") {
  const od::Prepared op = twice();
  const od::Tensor x = tensor_of(Numbers{3});
  const od::Tensor y = tensor_of(Numbers{0});
  const od_tensor* input = x.get();
  auto* output = const_cast<od_tensor*>(y.get());
  Newer<od_run_options> options;
  const auto run = [&] { od::check(od_run(op.get(), &input, 1, &output, 1, &options)); };
  run();
  CHECK(read<int32_t>(y) == Numbers{6});
  options.added = 1;
  CHECK_FAILS(OD_ERROR_VERSION, "which only a newer opdock has", run());
  options.size = sizeof(od_run_options) - 4;
  CHECK_FAILS(OD_ERROR_VALUE, "set its `size` to sizeof(od_run_options)", run());
}

TEST_CASE("a newer field of a result is zeroed") {
  Newer<od_pool_stats> stats;
  stats.added = 7;
  od::check(od_pool_get_stats(&kMock0, OD_POOL_DEVICE, &stats));
  CHECK(stats.added == 0);
  CHECK(stats.size == sizeof(stats));
}

TEST_CASE("an unknown flag is refused") {
  constexpr uint32_t kUnknown = 1U << 30;
  constexpr const char* kRefusal = "which this opdock does not know";
  const od::Tensor x = tensor_of(Numbers{3});
  od::RunOptions run;
  run.flags = kUnknown;
  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, twice().run({x}, run));
  const od_stream stream{sizeof(od_stream), kMock0, nullptr, kUnknown};
  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, od::check(od_stream_synchronize(&stream)));

  od::GraphBuilder builder;
  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, builder.constant(x, kUnknown));
  builder.output("y", builder.input("x"));
  od::GraphOptions dry;
  dry.flags = OD_RUN_DRY;
  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, builder.finish().run({x}, dry));
  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, builder.finish().explain(dry));

  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, od::Source::folder(".", nullptr, kUnknown));
  const od::Source source = od::Source::files(std::vector<std::string>{"a.jpg"});
  od::LoaderOptions options(1);
  od::Loader loader(source, nullptr, options);
  od_loader_state state = loader.state();
  state.flags = kUnknown;
  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, loader.set_state(state));
  options.flags = kUnknown;
  CHECK_FAILS(OD_ERROR_VERSION, kRefusal, od::Loader(source, nullptr, options));
}

}  // namespace test
