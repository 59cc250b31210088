// Fails each allocation of a job in turn. The job then gives its usual result or OD_ERROR_MEMORY,
// leaves nothing behind, and works again afterwards.
#include <fstream>
#include <opdock/loader.hpp>

#include "support/files.hpp"
#include "support/heap.hpp"
#include "support/ops.hpp"

namespace test {
namespace {

using Job = std::function<Bytes()>;

// What outlives a job if it leaks.
std::string holdings() {
  uint64_t bytes = 0;
  for (const DLDevice device : {kMock0, kMock1}) {
    od::check(od_pool_trim(&device));
    bytes += pool_stats(device).used_bytes + pool_stats(device, OD_POOL_PINNED).used_bytes;
  }
  return od::text(od_live_tensors(), " tensors, ", bytes, " bytes");
}

// Gives nothing where memory ran out. It allocates nothing itself.
std::optional<Bytes> attempt(const Job& job) {
  try {
    return job();
  } catch (const od::Error& error) {
    if (error.code() != OD_ERROR_MEMORY) throw;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the test's own allocation
  }
  return std::nullopt;
}

void starve_host(const Job& job) {
  if (!has_heap_hooks()) return;
  const Bytes expected = job();
  const std::string before = holdings();
  for (const bool lasts : {false, true}) {
    int64_t spared = 0;
    for (bool goes_on = true; goes_on; ++spared) {
      CAPTURE(lasts);
      CAPTURE(spared);
      std::optional<Bytes> result;
      REQUIRE_NOTHROW(result = (Starvation(spared, lasts), attempt(job)));
      goes_on = has_starved();
      REQUIRE((result ? *result == expected : goes_on));
      REQUIRE(holdings() == before);
    }
    CHECK(spared > 1);
  }
}

void starve_device(const Job& job) {
  const Bytes expected = job();
  const std::string before = holdings();
  std::optional<Bytes> result;
  uint64_t spared = 0;
  for (; !result; ++spared) {
    CAPTURE(spared);
    mock::control().limit_allocations(spared);
    CHECK_NOTHROW(result = attempt(job));
    mock::control().limit_allocations(UINT64_MAX);
    REQUIRE(holdings() == before);
    REQUIRE(spared < 100);
  }
  CHECK(spared > 1);
  CHECK(result == expected);
}

void append(Bytes& all, od::View tensor) {
  const od::Tensor compact = od::Tensor::copy_of(tensor);
  all.insert(all.end(), compact.data<uint8_t>(), compact.data<uint8_t>() + compact.bytes());
}

Bytes joined(const std::vector<od::Tensor>& tensors) {
  Bytes all;
  for (const od::Tensor& tensor : tensors) append(all, tensor);
  return all;
}

od::Tensor noise(int64_t height, int64_t width) {
  Random random(height);
  return tensor_of(random_bytes(random, height * width * 3), kU8, {height, width, 3});
}

od::Graph training_graph() {
  od::GraphBuilder builder;
  const od_edge image = builder.node(od::Prepared("codec.decode"), {builder.input("data")});
  const od_edge box = builder.node(od::Prepared("random.crop_box"), {image});
  const od_edge small = builder.node(
      od::Prepared("image.resize_normalize", "size=4,4 mean=1,2,3 std=2"), {image, box});
  const od_edge two = builder.constant(tensor_of(std::vector<float>{2}));
  builder.output("y", builder.node(od::Prepared("core.multiply"), {small, two}));
  return builder.finish();
}

}  // namespace

TEST_CASE("out of memory: preparing and running a batch") {
  const od::Tensor a = noise(20, 30);
  const od::Tensor b = noise(31, 17);
  for (const auto& call :
       std::vector<std::array<const char*, 2>>{{"image.resize", "size=9,11 filter=bicubic"},
                                               {"image.gaussian_blur", "size=7"},
                                               {"image.sobel", ""},
                                               {"image.normalize", "mean=1,2,3 std=4,5,6"},
                                               {"core.transpose", "axes=2,0,1"}}) {
    INFO(std::string(call[0]));
    starve_host([&] { return joined(od::Prepared(call[0], call[1]).run_batch({{a, b}})); });
  }
}

TEST_CASE("out of memory: kernels, fallbacks and copies on a device") {
  const od::Tensor image = noise(8, 8);
  const od::Tensor numbers = tensor_of(Numbers{1, 2, 3});
  const od::Prepared native = twice();
  const od::Prepared sobel("image.sobel");
  const od::Stream stream(kMock1);
  const od::RunOptions options(stream.get());
  const Job job = [&] {
    Bytes all = joined(native.run({numbers.to(kMock0).to(kMock1)}, options));
    append(all, sobel.run({image.to(kMock1)}, options)[0]);
    return all;
  };
  starve_device(job);
  starve_host(job);
}

TEST_CASE("out of memory: a foreign tensor's deleter runs once") {
  const od::Tensor memory = tensor_of(Numbers{1, 2, 3}, kMock0);
  mock::control().drain();
  Counted foreign(memory);
  const od::Stream stream(kMock0);
  int imports = 0;
  starve_host([&] {
    ++imports;
    const od::Tensor ours = od::Tensor::import(foreign.get(), stream.get());
    Bytes all;
    append(all, od::Tensor(ours.export_to(stream.get())));
    return all;
  });
  CHECK(foreign.ended() == imports);
}

DEVICE_TEST("out of memory: an export that ends gives its memory back") {
  if (!has_heap_hooks()) return;
  const od::Stream stream(device);
  od_stream transient = *stream.get();
  transient.flags = OD_STREAM_TRANSIENT;
  od::check(od_pool_trim(&device));
  const uint64_t before = pool_stats(device).used_bytes;
  od::Tensor exported(tensor_of(Numbers{1, 2, 3}, device).export_to(&transient));
  stream.synchronize();
  {
    const Starvation once(0, false);
    exported = {};
  }
  CHECK(has_starved());
  od::check(od_pool_trim(&device));
  CHECK(pool_stats(device).used_bytes == before);
}

TEST_CASE("out of memory: loading a plugin") {
  const std::string path = built("answer.so");
  starve_host([&] {
    const od::Plugin plugin(path);
    return joined(od::Prepared("answer.give").run({}));
  });
  CHECK(!is_mapped(path));
}

TEST_CASE("out of memory: encoding and decoding") {
  const od::Tensor image = noise(24, 40);
  const od::Prepared decode("codec.decode");
  for (const char* format : {"format=png", "format=jpeg"}) {
    const od::Prepared encode("codec.encode", format);
    starve_host([&] { return joined(decode.run({encode(image)})); });
  }
}

TEST_CASE("out of memory: building, saving, opening and running a graph") {
  const od::Tensor file = od::Prepared("codec.encode")(noise(12, 16));
  const auto key = od::sized<od_random_key>();
  od::GraphOptions options;
  options.key = &key;
  starve_host([&] {
    const od::Graph graph = od::Graph::from_json(training_graph().json());
    return joined(graph.run({file}, options));
  });
}

TEST_CASE("out of memory: an epoch of a loader") {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder / "class");
  for (const int64_t height : {10, 11, 12}) {
    const od::Tensor file = od::Prepared("codec.encode", "format=jpeg")(noise(height, 16));
    std::ofstream(folder / od::text("class/", height, ".jpg"))
        .write(file.data<char>(), file.size());
  }
  const std::string root = folder / "";
  const od::Graph graph = training_graph();
  // No good file may be skipped for want of memory.
  od::LoaderOptions options(2);
  options.flags = OD_LOADER_SHUFFLE | OD_LOADER_SKIP;
  const Job job = [&] {
    od::Loader loader(od::Source::folder(root), &graph, options);
    Bytes all;
    for (od::Pass pass = loader.begin(); const od::LoadedBatch batch = pass.next();) {
      append(all, batch->fields[0]->dense);
    }
    return all;
  };
  starve_host(job);
  options.device = &kMock0;
  options.prefetch = 1;
  starve_device(job);
}

}  // namespace test
