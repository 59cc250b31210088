// Building and running graphs through the C API.
#include <opdock/graph.hpp>
#include <thread>

#include "support/files.hpp"
#include "support/ops.hpp"

namespace test {
namespace {

// Of a and b: a + b, and (a + b) * a.
od::Graph sum_and_product() {
  od::GraphBuilder builder;
  const od_edge a = builder.input("a");
  const od_edge sum = builder.node(od::Prepared("core.add"), {a, builder.input("b")});
  builder.output("sum", sum);
  builder.output("product", builder.node(od::Prepared("core.multiply"), {sum, a}));
  return builder.finish();
}

od::Graph repeated(const od::Prepared& op, int times) {
  od::GraphBuilder builder;
  od_edge value = builder.input("x");
  for (int at = 0; at < times; ++at) value = builder.node(op, {value});
  builder.output("y", value);
  return builder.finish();
}

}  // namespace

DEVICE_TEST("a graph takes inputs from any device, and gives its outputs on its own") {
  const Log log;
  const od::Tensor a = tensor_of(Numbers{1, 2}, device);
  const od::Tensor b = tensor_of(Numbers{10});
  const od::Stream stream(device);
  od::GraphOptions options;
  options.stream = stream.get();
  const auto results =
      sum_and_product().run_batch({{a, a}, {b, tensor_of(Numbers{5, 6})}}, options);
  REQUIRE(results.size() == 4);
  CHECK(read<int32_t>(results[0]) == Numbers{11, 12});
  CHECK(read<int32_t>(results[1]) == Numbers{6, 8});
  CHECK(read<int32_t>(results[3]) == Numbers{6, 16});
  CHECK(od::same(results[3].device(), device));
}

TEST_CASE("a run on a device is queued, and reuses its intermediates") {
  const od::Graph graph = repeated(twice(), 20);
  const od::Stream stream(kMock1);
  const od::Tensor x = tensor_of(Numbers(1 << 16, 1), kMock1, stream.get());
  od::GraphOptions options;
  options.stream = stream.get();
  const uint64_t before = pool_stats(kMock1).allocations;
  const int64_t waits = mock::control().counters(1).host_waits;
  Gate gate(stream.get());
  const od::Tensor y = graph.run({x}, options)[0];
  CHECK(mock::control().counters(1).host_waits == waits);
  CHECK(pool_stats(kMock1).allocations - before <= 2);
  gate.open();
  CHECK(read<int32_t>(y).back() == 1 << 20);
}

TEST_CASE("given outputs are filled, also where they are the inputs") {
  od::GraphBuilder builder;
  const od_edge a = builder.input("a");
  const od_edge b = builder.input("b");
  builder.output("first", b);
  builder.output("second", builder.node(twice(), {a}));
  builder.output("third", a);
  const od::Graph graph = builder.finish();
  const std::array tensors{tensor_of(Numbers{1}), tensor_of(Numbers{5})};
  const std::array inputs{tensors[0].get(), tensors[1].get()};
  std::array<od_tensor*, 3> outputs{const_cast<od_tensor*>(inputs[0]),
                                    const_cast<od_tensor*>(inputs[1]), nullptr};
  od::check(od_graph_run(graph.get(), 1, inputs.data(), 2, outputs.data(), 3, nullptr));
  CHECK(read<int32_t>(tensors[0]) == Numbers{5});
  CHECK(read<int32_t>(tensors[1]) == Numbers{2});
  CHECK(read<int32_t>(od::Tensor(outputs[2])) == Numbers{1});
}

TEST_CASE("nodes after a per-batch output run once") {
  od::GraphBuilder builder;
  builder.output(
      "y", builder.node(twice(), {builder.node(od::Prepared("core.stack"), {builder.input("x")})}));
  const auto results = builder.finish().run_batch({{tensor_of(Numbers{1}), tensor_of(Numbers{2})}});
  REQUIRE(results.size() == 1);
  CHECK(shape_of(results[0]) == Ints{2, 1});
  CHECK(read<int32_t>(results[0]) == Numbers{2, 4});
}

TEST_CASE("a builder refuses what is wrong, and stays usable") {
  od::GraphBuilder builder;
  const od_edge x = builder.input("x");
  CHECK_FAILS(OD_ERROR_VALUE, "two inputs are named 'x'", builder.input("x"));
  CHECK_FAILS(OD_ERROR_VALUE, "letters, digits", builder.input("a b"));
  CHECK_FAILS(OD_ERROR_VALUE, "edge 9, which this builder did not give",
              builder.node(twice(), {9}));
  CHECK_FAILS(OD_ERROR_TYPE, "input 'b' is missing",
              builder.node(od::Prepared("core.add"), {x, OD_NO_EDGE}));
  CHECK_FAILS(OD_ERROR_TYPE, "twice", builder.node(twice(), {x}, 2));
  CHECK_FAILS(OD_ERROR_VALUE, "no outputs", builder.finish());
  builder.output("y", builder.node(twice(), {x}));
  CHECK(read<int32_t>(builder.finish().run({tensor_of(Numbers{4})})[0]) == Numbers{8});
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "(node 0): the operator is unnamed", builder.finish().json());
}

TEST_CASE("an error names its node and its sample, and no output leaks") {
  const od::Tensor two = tensor_of(Numbers{1, 2});
  const od::Tensor three = tensor_of(Numbers{1, 2, 3});
  const od::Graph graph = sum_and_product();
  CHECK_FAILS(OD_ERROR_VALUE,
              "core.add (node 0): sample 1: ", graph.run_batch({{two}, {two, three}}));
  CHECK_FAILS(OD_ERROR_TYPE, "got 1 input; the graph has 2", graph.run({two}));
  CHECK_FAILS(OD_ERROR_TYPE, "input 'b' is missing", graph.run({two, od::View()}));
  CHECK_FAILS(OD_ERROR_VALUE, "is on mock:1, but its first sample is on cpu",
              graph.run_batch({{two, two.to(kMock1)}, {two}}));
}

TEST_CASE("a saved graph opens as it was, and keeps its operators loaded") {
  const TemporaryFolder folder;
  sum_and_product().save(folder / "g.json");
  CHECK(od::Graph::load(folder / "g.json").json() == sum_and_product().json());

  od::Plugin plugin(built("kit.so"));
  const std::string json(repeated(od::Prepared("kit.twice"), 2).json());
  const od::Graph graph = od::Graph::from_json(json);
  plugin.unload();
  CHECK(read<int32_t>(graph.run({tensor_of(Numbers{3})})[0]) == Numbers{12});
  CHECK_FAILS(OD_ERROR_NOT_FOUND, "kit.twice (node 0)", od::Graph::from_json(json));
}

TEST_CASE("threads run one graph at once, on several devices") {
  const od::Graph graph = repeated(twice(), 3);
  std::atomic<int> right{0};
  {
    std::vector<std::jthread> threads;
    for (const DLDevice device : {od::kCpu, kMock0, kMock1, kMock1}) {
      threads.emplace_back([&, device] {
        for (int32_t at = 0; at < 50; ++at) {
          const od::Tensor y = graph.run({tensor_of(Numbers{at})}, od::GraphOptions(&device))[0];
          right += read<int32_t>(y) == Numbers{8 * at} ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == 200);
}

}  // namespace test
