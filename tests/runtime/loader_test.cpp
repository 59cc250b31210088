// The loader through the C API. Its orders and sources are tested from Python.
#include <chrono>
#include <fstream>
#include <opdock/loader.hpp>
#include <thread>

#include "support/files.hpp"
#include "support/ops.hpp"

namespace test {
namespace {

// Sample i is 64 copies of i.
struct Counter {
  od::Source source() {
    const auto next = [](void* data, od_sample* sample) -> od_status {
      auto& self = *static_cast<Counter*>(data);
      ++self.asked;
      if (sample->index == self.fails_at) {
        sample->message = "the disk is on fire";
        return OD_ERROR_IO;
      }
      if (sample->index == self.size) return OD_OK;
      self.tensor = tensor_of(Numbers(64, static_cast<int32_t>(sample->index)));
      self.field = self.tensor.get();
      sample->fields = &self.field;
      sample->num_fields = 1;
      return OD_OK;
    };
    return od::Source::callback(
        {sizeof(od_source_desc), this, next,
         [](void* data, void* /*cursor*/) { ++static_cast<Counter*>(data)->ends; },
         [](void* data) { ++static_cast<Counter*>(data)->destroys; }});
  }

  int64_t size, fails_at = -1;
  od::Tensor tensor;
  const od_tensor* field = nullptr;
  std::atomic<int> asked{0}, ends{0}, destroys{0};
};

od::Graph graph_of(const od::Prepared& op, const std::vector<od_edge>& inputs = {0}) {
  od::GraphBuilder builder;
  (void)builder.input("x");
  builder.output("y", builder.node(op, inputs));
  return builder.finish();
}

Numbers last_of_each(const od_batch& batch) {
  const Numbers all = read<int32_t>(batch.fields[0]->dense);
  Numbers lasts;
  for (size_t at = 63; at < all.size(); at += 64) lasts.push_back(all[at]);
  return lasts;
}

void refuse_odd(od::In<int32_t> x, od::Out<int32_t> y) {
  if (x[0] % 2 != 0) od::fail(OD_ERROR_DATA, "it is odd");
  twice_cpu(x, y);
}

}  // namespace

DEVICE_TEST("batches come in order, on the device, and are never written again") {
  const Log log;
  Counter counter{50};
  const od::Graph graph = graph_of(od::same(device, kMock1) ? twice() : od::Prepared("core.add"),
                                   std::vector<od_edge>(od::same(device, kMock1) ? 1 : 2, 0));
  od::LoaderOptions options(3);
  options.device = &device;
  options.prefetch = 4;
  std::vector<od::LoadedBatch> kept;
  {
    od::Loader loader(counter.source(), &graph, options);
    for (od::Pass pass = loader.begin(); od::LoadedBatch batch = pass.next();)
      kept.push_back(std::move(batch));
    CHECK(loader.stats()->samples == 50);
    CHECK(loader.state().epoch == 1);
  }
  CHECK(counter.ends == 1);
  CHECK(counter.destroys == 1);
  REQUIRE(kept.size() == 17);
  for (int32_t at = 0; at < 16; ++at)
    CHECK(last_of_each(*kept[at]) == Numbers{6 * at, 6 * at + 2, 6 * at + 4});
  CHECK(last_of_each(*kept[16]) == Numbers{96, 98});
  CHECK(od::same(kept[0]->fields[0]->dense->dl_tensor.device, device));
}

TEST_CASE("a slow consumer's stream reads only its own batch") {
  Counter counter{12};
  const od::Graph graph = graph_of(twice());
  od::LoaderOptions options(1);
  options.device = &kMock1;
  od::Loader loader(counter.source(), &graph, options);
  const od::Stream consumer(kMock1);
  const od::Prepared op = twice();
  std::vector<od::Tensor> results;
  Gate gate(consumer.get());
  for (od::Pass pass = loader.begin(); const od::LoadedBatch batch = pass.next();) {
    results.push_back(op.run({batch->fields[0]->dense}, od::RunOptions(consumer.get()))[0]);
  }
  gate.open();
  REQUIRE(results.size() == 12);
  for (int32_t at = 0; at < 12; ++at) CHECK(read<int32_t>(results[at]) == Numbers(64, 4 * at));
}

TEST_CASE("a loader lasts until its last reference has ended") {
  Counter counter{3};
  std::optional<od::Loader> first(std::in_place, counter.source(), nullptr, od::LoaderOptions(3));
  od::Loader second = od::Loader::share(first->get());
  first.reset();
  CHECK(counter.destroys == 0);
  CHECK(last_of_each(*second.begin().next()) == Numbers{0, 1, 2});
}

TEST_CASE("the next pass starts another epoch once the latest has given a batch") {
  Counter counter{9};
  od::Loader loader(counter.source(), nullptr, od::LoaderOptions(3));
  od::Pass pass = loader.begin();
  CHECK(loader.next_state().epoch == 0);
  CHECK(pass.next() != nullptr);
  CHECK((loader.state().epoch == 0 && loader.state().position == 3));
  CHECK((loader.next_state().epoch == 1 && loader.next_state().position == 0));
}

TEST_CASE("the prefetch is bounded, and an early end stops the threads") {
  Counter counter{INT64_MAX};
  od::Loader loader(counter.source(), nullptr, od::LoaderOptions(5));
  for (int round = 1; round <= 20; ++round) {
    counter.asked = 0;
    {
      od::Pass pass = loader.begin();
      CHECK(last_of_each(*pass.next()) == Numbers{0, 1, 2, 3, 4});
      if (round == 1) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    CHECK(counter.asked <= 4 * 5);
    CHECK(counter.ends == round);
  }
}

TEST_CASE("a failure of the source comes in its batch's turn, and ends the pass") {
  Counter counter{10, 5};
  od::Loader loader(counter.source(), nullptr, od::LoaderOptions(2));
  od::Pass pass = loader.begin();
  CHECK(last_of_each(*pass.next()) == Numbers{0, 1});
  CHECK(last_of_each(*pass.next()) == Numbers{2, 3});
  CHECK_FAILS(OD_ERROR_IO, "the source failed at sample 5: the disk is on fire", pass.next());
  CHECK(pass.next() == nullptr);
  CHECK(loader.state().position == 4);
}

TEST_CASE("a sample that a kernel refuses is named, or replaced") {
  Log log;
  Counter counter{4};
  const od::Graph graph = graph_of(od::Prepared(define(twice_schema().cpu<refuse_odd>())));
  od::LoaderOptions options(4);
  CHECK_FAILS(OD_ERROR_DATA, "sample 1: test.twice (node 0): it is odd",
              od::Loader(counter.source(), &graph, options).begin().next());
  options.flags = OD_LOADER_SKIP;
  const od::LoadedBatch batch = od::Loader(counter.source(), &graph, options).begin().next();
  CHECK(last_of_each(*batch) == Numbers{0, 4, 4, 0});
  CHECK(std::vector(batch->indices, batch->indices + 4) == std::vector<uint64_t>{0, 2, 2, 0});
  CHECK(od::Items(batch->skipped).size() == 2);
  CHECK(log.take().find("skipped sample 3: ") != std::string::npos);
}

TEST_CASE("files resume from a state, while other passes run") {
  const TemporaryFolder folder;
  std::vector<std::string> paths;
  Ints labels;
  for (int at = 0; at < 40; ++at) {
    std::ofstream(paths.emplace_back(folder / od::text(at))) << std::string(at, 'x');
    labels.push_back(at);
  }
  od::LoaderOptions options(3);
  options.flags = OD_LOADER_SHUFFLE;
  od::Loader loader(od::Source::files(paths, labels), nullptr, options);
  const auto rest_of = [](od::Pass& pass) {
    Ints seen;
    while (const od::LoadedBatch batch = pass.next()) {
      const Ints some = read<int64_t>(batch->fields[1]->dense);
      if (batch->count > 1) CHECK(od::View(batch->fields[0]->samples[1]).size() == some[1]);
      seen.insert(seen.end(), some.begin(), some.end());
    }
    return seen;
  };
  od::Pass first = loader.begin();
  (void)first.next();
  loader.set_state(loader.state());
  od::Pass second = loader.begin();
  const Ints rest = rest_of(first);
  CHECK(rest.size() == 37);
  CHECK(rest_of(second) == rest);
  CHECK(loader.length() == 14);
}

TEST_CASE("shards repeat samples only where they are padded") {
  const auto samples_in = [](uint64_t flags) {
    Counter counter{10};
    int64_t samples = 0;
    for (int32_t shard = 0; shard < 4; ++shard) {
      od::LoaderOptions options(2);
      options.shard = shard;
      options.num_shards = 4;
      options.flags = flags;
      od::Loader loader(counter.source(), nullptr, options);
      for (od::Pass pass = loader.begin(); const od::LoadedBatch batch = pass.next();) {
        samples += batch->count;
        CHECK(batch->position == loader.state().position);
      }
    }
    return samples;
  };
  CHECK(samples_in(0) == 10);
  CHECK(samples_in(OD_LOADER_PAD) == 12);
  CHECK(samples_in(OD_LOADER_SOURCE_IS_SHARD) == 40);
  CHECK_FAILS(OD_ERROR_VALUE, "have both", samples_in(OD_LOADER_PAD | OD_LOADER_NO_PAD));
}

TEST_CASE("a class without files is refused, unless the classes are named") {
  const TemporaryFolder folder;
  for (const char* name : {"backup", "cat"}) std::filesystem::create_directory(folder / name);
  std::ofstream(folder / "cat/a.jpg") << "a";
  CHECK_FAILS(OD_ERROR_VALUE, "backup: this class has no file", od::Source::folder(folder / ""));
  const std::array<const char*, 4> classes{"ant", "bee", "cat", nullptr};
  auto options = od::sized<od_folder_options>();
  options.classes = classes.data();
  CHECK(od::Source::folder(folder / "", options).file(0).label == 2);
}

TEST_CASE("wrong options of a loader are refused") {
  Counter counter{1};
  const auto make = [&](const auto& change) {
    od::LoaderOptions options(1);
    change(options);
    return od::Loader(counter.source(), nullptr, options);
  };
  CHECK_FAILS(OD_ERROR_VALUE, "the batch size is 0", make([](auto& o) { o.batch_size = 0; }));
  CHECK_FAILS(OD_ERROR_VALUE, "the shard is 1 of 1", make([](auto& o) { o.shard = 1; }));
  CHECK_FAILS(OD_ERROR_VALUE, "prefetch is -1", make([](auto& o) { o.prefetch = -1; }));
  CHECK_FAILS(OD_ERROR_VALUE, "cannot be shuffled",
              make([](auto& o) { o.flags = OD_LOADER_SHUFFLE; }));
  CHECK(counter.destroys == 4);
}

}  // namespace test
