// A graph takes large samples through its nodes in parts, and a loader replaces bad ones on the
// way.
#include <opdock/loader.hpp>

#include "support/ops.hpp"

namespace test {
namespace {

// A sample says what becomes of it.
enum Field : uint8_t { kValue, kMiddleSize, kLastSize, kFailsAt };
enum Stage : uint8_t { kNowhere, kShapeRule, kSwelling, kShrinking };

// 96 MiB, of which only the first page is touched.
constexpr int32_t kLarge = 24 << 20;
constexpr int64_t kMostPartBytes = int64_t{320} << 20;

std::atomic<int64_t> swollen{0}, most_bytes{0}, largest_batch{0};

void fail_at(Stage stage, const int32_t* sample) {
  if (sample[kFailsAt] == stage) od::fail(OD_ERROR_DATA, "it is bad");
}

od::Shape swollen_shape(od::In<int32_t> x) {
  fail_at(kShapeRule, x.data());
  return {kI32, {x[kMiddleSize]}};
}

void swell(od::In<int32_t> x, od::Out<int32_t> y) {
  fail_at(kSwelling, x.data());
  ++swollen;
  std::copy_n(x.data(), 4, y.data());
}

od::Shape shrunk_shape(od::In<int32_t> /*x*/, od::In<int32_t> sample) {
  return {kI32, {sample[kLastSize]}};
}

void shrink(od::Call call) {
  int64_t bytes = 0;
  for (int64_t at = 0; at < call.batch_size(); ++at) {
    const auto* x = call.input(0, at).data<int32_t>();
    auto* y = call.output(0, at).data<int32_t>();
    bytes += call.input(0, at).bytes();
    (void)od::guarded(call.get(), at, [&] { fail_at(kShrinking, x); });
    std::fill_n(y, x[kLastSize], x[kValue]);
    y[1] = static_cast<int32_t>(call.key(at)[0]);
  }
  most_bytes = std::max<int64_t>(most_bytes, bytes);
}

void note_batch(od::Call call) {
  largest_batch = call.batch_size();
  for (int64_t at = 0; at < call.batch_size(); ++at) *call.output(0, at).data<int32_t>() = 0;
}

od::Shape one_number() { return {kI32, {1}}; }

// Gives the sample's value, a random number, and the value again up to the last size.
od::Graph swell_and_shrink(uint64_t traits = OD_KERNEL_FINISHES_OTHERS,
                           bool has_whole_batch = false) {
  constexpr uint64_t kRead = OD_ARG_HOST | OD_ARG_SETS_SHAPE;
  const od::Prepared first(define(od::op("swell", "")
                                      .input("x", {.flags = kRead})
                                      .output("y")
                                      .shapes<swollen_shape>()
                                      .cpu<swell>()));
  const od::Prepared second(define(od::op("shrink", "")
                                       .flags(OD_OP_RANDOM)
                                       .input("x")
                                       .input("sample", {.flags = kRead})
                                       .output("y")
                                       .shapes<shrunk_shape>()
                                       .cpu<shrink>({.traits = OD_KERNEL_BATCH | traits})));
  od::GraphBuilder builder;
  const od_edge sample = builder.input("sample"), large = builder.node(first, {sample});
  if (has_whole_batch) {
    (void)builder.node(od::Prepared(define(od::op("all", "")
                                               .flags(OD_OP_WHOLE_BATCH)
                                               .input("x")
                                               .output("y")
                                               .shapes<one_number>()
                                               .cpu<note_batch>({.traits = OD_KERNEL_BATCH}))),
                       {large});
  }
  builder.output("y", builder.node(second, {large, sample}));
  swollen = most_bytes = largest_batch = 0;
  return builder.finish();
}

std::vector<od::Tensor> run(const od::Graph& graph, const std::vector<Numbers>& samples,
                            od::GraphOptions options = {}) {
  std::vector<od::Tensor> tensors;
  tensors.reserve(samples.size());
  for (const Numbers& sample : samples) tensors.push_back(tensor_of(sample));
  const od_random_key key{sizeof(od_random_key), 5, 0, 0, nullptr, nullptr};
  options.key = &key;
  return graph.run_batch({od::Batch(tensors.begin(), tensors.end())}, options);
}

std::vector<Numbers> alike(int32_t count, int32_t middle_size) {
  std::vector<Numbers> samples(count);
  for (int32_t at = 0; at < count; ++at) samples[at] = {at, middle_size, 3, kNowhere};
  return samples;
}

od::Source source_of(std::vector<od::Tensor>& samples) {
  const auto next = [](void* data, od_sample* sample) -> od_status {
    thread_local const od_tensor* field = nullptr;
    const auto& all = *static_cast<std::vector<od::Tensor>*>(data);
    if (sample->index == std::ssize(all)) return OD_OK;
    field = all[sample->index].get();
    sample->fields = &field;
    sample->num_fields = 1;
    return OD_OK;
  };
  return od::Source::callback({sizeof(od_source_desc), &samples, next, nullptr, nullptr});
}

}  // namespace

TEST_CASE("large samples give what small ones do, in parts of a bounded size") {
  Random random(1);
  for (int round = 0; round < 8; ++round) {
    const bool is_ragged = round % 2 != 0;
    std::vector<Numbers> small = alike(12, 4);
    for (Numbers& sample : small)
      sample[kLastSize] += is_ragged && sample[kValue] > 6 ? draw(random, 1, 2) : 0;
    std::vector<Numbers> large = small;
    for (Numbers& sample : large) sample[kMiddleSize] = draw(random, 0, 3) == 0 ? 4 : kLarge;
    const auto expected = run(swell_and_shrink(), small), found = run(swell_and_shrink(), large);
    CHECK(most_bytes <= kMostPartBytes);
    CHECK(swollen == 12);
    std::vector<const od_tensor*> list;
    for (size_t at = 0; at < found.size(); ++at) {
      CHECK(read<int32_t>(found[at]) == read<int32_t>(expected[at]));
      list.push_back(found[at].get());
    }
    od_tensor* dense = nullptr;
    CHECK((od_tensor_stack_view(list.data(), std::ssize(list), &dense) == OD_OK) != is_ragged);
    od_tensor_release(dense);
  }
}

TEST_CASE("a failure in a later part names the sample's place in the batch") {
  std::vector<Numbers> samples = alike(9, kLarge);
  samples[7][kFailsAt] = kShrinking;
  CHECK_FAILS(OD_ERROR_DATA, "test.shrink (node 1): sample 7: it is bad",
              run(swell_and_shrink(), samples));
}

TEST_CASE("an account of a run counts the calls of all parts") {
  od_graph_plan* account = nullptr;
  od::GraphOptions options;
  options.account = &account;
  (void)run(swell_and_shrink(), alike(9, kLarge), options);
  const od::GraphPlan plan(account);
  CHECK(plan->steps[0]->call->kernel_calls == 9);
  CHECK(plan->steps[1]->call->kernel_calls == 3);
}

TEST_CASE("an operator of the whole batch gets all of it") {
  (void)run(swell_and_shrink(0, true), alike(5, kLarge));
  CHECK(largest_batch == 5);
}

TEST_CASE("of a batch with bad samples only the substitutes run, with their own random values") {
  const Log log;
  Random random(2);
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const bool has_whole_batch = round % 6 == 5, is_large = round % 4 < 2 && !has_whole_batch;
    const uint64_t traits = round % 2 == 0 ? OD_KERNEL_FINISHES_OTHERS : 0;
    std::vector<Numbers> samples = alike(10, 4);
    const auto expected = run(swell_and_shrink(traits, has_whole_batch), samples);
    std::vector<od::Tensor> tensors;
    for (Numbers& sample : samples) {
      if (sample[kValue] != 4 && draw(random, 0, 2) == 0)
        sample[kFailsAt] = draw(random, kShapeRule, kShrinking);
      if (is_large) sample[kMiddleSize] = kLarge;
      tensors.push_back(tensor_of(sample));
    }
    od::LoaderOptions options(10);
    options.seed = 5;
    options.flags = OD_LOADER_SKIP;
    const od::Graph graph = swell_and_shrink(traits, has_whole_batch);
    const od::LoadedBatch batch = od::Loader(source_of(tensors), &graph, options).begin().next();

    // A bad sample's place goes to the next good one.
    Numbers right;
    int64_t runs = 0;
    for (size_t place = 0; place < 10; ++place, ++runs) {
      size_t at = place;
      for (; samples[at][kFailsAt] != kNowhere; at = (at + 1) % 10)
        runs += samples[at][kFailsAt] == kShrinking ? 1 : 0;
      CHECK(batch->indices[place] == at);
      std::ranges::copy(read<int32_t>(expected[at]), std::back_inserter(right));
    }
    CHECK(read<int32_t>(batch->fields[0]->dense) == right);
    if (!has_whole_batch) CHECK(swollen == runs);
  }
}

}  // namespace test
