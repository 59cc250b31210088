// Where a graph's nodes run, and what is moved between them.
#include <opdock/graph.hpp>

#include "support/ops.hpp"

namespace test {
namespace {

od::Prepared twice_on_cpu() { return od::Prepared(define(twice_schema().cpu<twice_cpu>())); }

// A letter for each step: a node on the Host or the Device, a transfer Up or down (v), or Shapes.
std::string steps_of(const od_graph_plan& plan) {
  std::string letters;
  for (const od_graph_step* step : od::Items(plan.steps)) {
    const bool is_host = od::same(step->device, od::kCpu);
    if (step->kind == OD_STEP_TRANSFER) letters += is_host ? 'v' : '^';
    if (step->kind == OD_STEP_NODE) letters += is_host ? 'H' : 'D';
    if (step->kind == OD_STEP_SHAPES) letters += 'S';
  }
  return letters;
}

// 'c' has only a CPU kernel, 'b' has both, and 'd' names the device.
od::Graph chain_of(std::string_view kinds) {
  od::GraphBuilder builder;
  od_edge value = builder.input("x");
  for (const char kind : kinds) {
    value = builder.node(kind == 'c' ? twice_on_cpu() : twice(kind == 'd' ? &kMock1 : nullptr),
                         {value});
  }
  builder.output("y", value);
  return builder.finish();
}

std::string steps_run(std::string_view kinds, DLDevice of_input) {
  od_graph_plan* account = nullptr;
  od::GraphOptions options(&kMock1);
  options.fallback = OD_FALLBACK_ALLOW;
  options.account = &account;
  const od::Tensor y = chain_of(kinds).run({tensor_of(Numbers{1}, of_input)}, options)[0];
  CHECK(read<int32_t>(y) == Numbers{1 << kinds.size()});
  CHECK(od::same(y.device(), kMock1));
  return steps_of(*od::GraphPlan(account));
}

}  // namespace

TEST_CASE("nodes are placed for the fewest transfers, and otherwise on the device") {
  CHECK(steps_run("bb", od::kCpu) == "^DD");
  CHECK(steps_run("ccb", od::kCpu) == "HH^D");
  CHECK(steps_run("bcb", od::kCpu) == "HH^D");
  CHECK(steps_run("bcbcb", kMock1) == "DvHHH^D");
  CHECK(steps_run("cdc", od::kCpu) == "H^DvH^");
  CHECK(steps_run("b", kMock0) == "v^D");
}

TEST_CASE("a value that two nodes need elsewhere is moved once") {
  od::GraphBuilder builder;
  const od_edge x = builder.input("x");
  builder.output("a", builder.node(twice(), {x}));
  builder.output("b", builder.node(twice(), {x}));
  const od::GraphPlan plan = builder.finish().explain(od::GraphOptions(&kMock1));
  CHECK(steps_of(*plan) == "^DD");
  CHECK(std::string(plan->text).starts_with("transfer x from cpu to mock:1, for input 'x' of "));
}

TEST_CASE("the fallback policy is applied before anything runs") {
  Log log;
  const od::Graph graph = chain_of("dc");
  const od::Tensor x = tensor_of(Numbers{1});
  const int64_t tasks = mock::control().counters(1).tasks;
  od::GraphOptions options;
  options.fallback = OD_FALLBACK_ERROR;
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "(node 1)", graph.run({x}, options));
  CHECK(mock::control().counters(1).tasks == tasks);
  CHECK(od::same(graph.run({x})[0].device(), kMock1));
  CHECK(log.take().find("so it runs on the CPU") != std::string::npos);
}

TEST_CASE("a box moves to the decoder unless more of the image is read") {
  const auto plan_of = [](bool keeps_image) {
    od::GraphBuilder builder;
    const od_edge image = builder.node(od::Prepared("codec.decode"), {builder.input("data")});
    const od_edge box = builder.node(od::Prepared("random.crop_box"), {image});
    const od::Prepared fused("image.resize_normalize", "size=4,4 mean=0 std=1");
    builder.output("y", builder.node(fused, {image, box}));
    if (keeps_image) builder.output("image", image);
    return steps_of(*builder.finish().explain());
  };
  CHECK(plan_of(false) == "SHHH");
  CHECK(plan_of(true) == "HHH");
}

}  // namespace test
