// What only the real CUDA backend can show.
#include <cuda_runtime_api.h>

#include <fstream>
#include <opdock/loader.hpp>
#include <thread>

#include "support/files.hpp"
#include "support/ops.hpp"

namespace test {
namespace {

void ok(cudaError_t status) {
  REQUIRE_MESSAGE(status == cudaSuccess, std::string(cudaGetErrorString(status)));
}

cudaStream_t handle(const od::Stream& stream) {
  return static_cast<cudaStream_t>(stream.get()->handle);
}

void delay(cudaStream_t stream) {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
  ok(cudaLaunchHostFunc(stream, sleep, nullptr));
}
void delay(const od::Stream& stream) { delay(handle(stream)); }

}  // namespace

CUDA_TEST("work goes on the caller's stream, and another stream waits for it") {
  const od::Prepared add("core.add");
  const od::Stream slow(device);
  const od::Stream fast(device);
  const od::Tensor x = tensor_of(Numbers{1}, device);
  const od::Tensor y = add(x, x);
  const od::Tensor z = add(x, x);
  ok(cudaDeviceSynchronize());
  delay(slow);
  add.run_into({y, y}, {y}, od::RunOptions(slow.get()));
  add.run_into({y, x}, {z}, od::RunOptions(fast.get()));
  CHECK(read<int32_t>(z) == Numbers{5});
}

CUDA_TEST("exported memory is not reused while a slow consumer reads it") {
  const od::Stream producer(device);
  const od::Stream consumer(device);
  const od::Tensor seen = od::Tensor::empty({kI32, {20}}, device, consumer.get());
  Numbers expected;
  delay(consumer);
  for (int32_t batch = 0; batch < 20; ++batch) {
    const od::Tensor theirs(
        tensor_of(Numbers{batch}, device, producer.get()).export_to(consumer.get()));
    ok(cudaMemcpyAsync(seen.data<int32_t>() + batch, theirs.data(), 4, cudaMemcpyDefault,
                       handle(consumer)));
    expected.push_back(batch);
  }
  CHECK(read<int32_t>(seen, consumer.get()) == expected);
}

CUDA_TEST("a loader's batches are copied into foreign memory in a foreign stream's order") {
  constexpr int32_t kBatches = 24;
  constexpr int64_t kSize = 1 << 16;
  const TemporaryFolder folder;
  std::vector<std::string> paths;
  for (int32_t at = 0; at < kBatches; ++at) {
    paths.push_back(folder / std::to_string(at));
    std::ofstream(paths.back()) << std::string(kSize, static_cast<char>(at + 1));
  }
  cudaStream_t theirs = nullptr;
  uint8_t* memory = nullptr;
  ok(cudaStreamCreateWithFlags(&theirs, cudaStreamNonBlocking));
  ok(cudaMalloc(reinterpret_cast<void**>(&memory), kBatches * kSize));
  const od_stream stream{sizeof(od_stream), device, theirs, 0};
  // As a framework's allocator does, it hands out memory that its stream has yet to finish with.
  delay(theirs);
  ok(cudaMemsetAsync(memory, 0, kBatches * kSize, theirs));

  od::LoaderOptions options(1);
  options.device = &device;
  od::Loader loader(od::Source::files(paths), nullptr, options);
  uint8_t* next = memory;
  for (od::Pass pass = loader.begin(); const od::LoadedBatch batch = pass.next(); next += kSize) {
    const Lent target(next, od::dtype_of<uint8_t>(), {1, kSize}, {}, device);
    od::check(od_tensor_copy(od::View(target).get(), batch->fields[0]->dense, &stream));
  }
  std::vector<uint8_t> seen(kBatches * kSize);
  ok(cudaMemcpyAsync(seen.data(), memory, seen.size(), cudaMemcpyDefault, theirs));
  ok(cudaStreamSynchronize(theirs));
  for (int32_t at = 0; at < kBatches; ++at) {
    CHECK(std::ranges::count(std::span(seen).subspan(at * kSize, kSize), at + 1) == kSize);
  }
  ok(cudaFree(memory));
  ok(cudaStreamDestroy(theirs));
}

CUDA_TEST("pinned memory is the host's, and managed memory the device's") {
  const od::Prepared add("core.add");
  void* pinned = nullptr;
  void* managed = nullptr;
  ok(cudaMallocHost(&pinned, 4));
  ok(cudaMallocManaged(&managed, 4));
  *static_cast<int32_t*>(pinned) = 3;
  *static_cast<int32_t*>(managed) = 4;
  const Lent on_host(pinned, kI32, {1}, {}, {kDLCUDAHost, 0});
  const Lent shared(managed, kI32, {1}, {}, {kDLCUDAManaged, 0});
  CHECK(od::same(add(on_host, on_host).device(), od::kCpu));
  CHECK(read<int32_t>(add(on_host, on_host)) == Numbers{6});
  CHECK(od::same(add(shared, shared).device(), device));
  CHECK(read<int32_t>(add(shared, shared)) == Numbers{8});
  ok(cudaFreeHost(pinned));
  ok(cudaFree(managed));
}

CUDA_TEST("a thread without a CUDA context has none after a call") {
  int (*current)(void**) = nullptr;
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  current = reinterpret_cast<decltype(current)>(dlsym(driver, "cuCtxGetCurrent"));
  std::jthread([&] {
    CHECK(read<int32_t>(od::Prepared("core.copy")(tensor_of(Numbers{1}, device))) == Numbers{1});
    void* context = &context;
    CHECK(current(&context) == 0);
    CHECK(context == nullptr);
  }).join();
  dlclose(driver);
}

CUDA_TEST("a ragged batch is captured into a graph that replays on new data") {
  const od::Prepared gray("image.gray");
  const od::Stream stream(device);
  const od::RunOptions options(stream.get());
  std::array x{tensor_of(Bytes(6, 1), kU8, {1, 2, 3}, device),
               tensor_of(Bytes(9, 2), kU8, {3, 1, 3}, device)};
  std::vector<od::Tensor> y = gray.run_batch({{x[0], x[1]}});
  const std::array inputs{x[0].get(), x[1].get()};
  std::array outputs{const_cast<od_tensor*>(y[0].get()), const_cast<od_tensor*>(y[1].get())};
  ok(cudaDeviceSynchronize());

  cudaGraph_t graph = nullptr;
  ok(cudaStreamBeginCapture(handle(stream), cudaStreamCaptureModeGlobal));
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "allocating an output", gray.run({x[0]}, options));
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "falling back",
              od::Prepared("codec.encode").run({x[0]}, options));
  CHECK(od_run_batch(gray.get(), 2, inputs.data(), 1, outputs.data(), 1, &options) == OD_OK);
  ok(cudaStreamEndCapture(handle(stream), &graph));
  cudaGraphExec_t runnable = nullptr;
  ok(cudaGraphInstantiate(&runnable, graph, 0));
  ok(cudaGraphDestroy(graph));
  for (const uint8_t level : {50, 60}) {
    od::check(od_pool_trim(&device));
    ok(cudaMemsetAsync(x[1].data(), level, 9, handle(stream)));
    ok(cudaGraphLaunch(runnable, handle(stream)));
    CHECK(read_bytes(y[1], stream.get()) == Bytes(3, level));
  }
  x = {};
  y.clear();
  CHECK(pool_stats(device).used_bytes > 0);
  ok(cudaGraphExecDestroy(runnable));
  // The driver ends what the graph held on a thread of its own.
  for (int tries = 0; tries < 1000 && pool_stats(device).used_bytes > 0; ++tries) {
    ok(cudaDeviceSynchronize());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  CHECK(pool_stats(device).used_bytes == 0);
}

CUDA_TEST("a plugin is unloaded while its kernel is queued") {
  const od::Stream stream(device);
  const od::Tensor x = tensor_of(Numbers{1, 2}, device, stream.get());
  {
    const od::Plugin plugin(built("negate.so"));
    const od::Prepared negate("negate.negate");
    negate.run_into({Lent(x)}, {Lent(x)}, od::RunOptions(stream.get()));
    delay(stream);
    negate.run_into({Lent(x.data(), kI32, {1}, {}, device)},
                    {Lent(x.data(), kI32, {1}, {}, device)}, od::RunOptions(stream.get()));
  }
  CHECK(read<int32_t>(x, stream.get()) == Numbers{1, -2});
}

CUDA_TEST("an export that ends while its default stream is out of use is freed later") {
  od::Tensor exported(tensor_of(Numbers{1}, device).export_to());
  cudaStream_t blocking = nullptr;
  cudaGraph_t graph = nullptr;
  ok(cudaStreamCreate(&blocking));
  ok(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal));
  exported = {};
  ok(cudaStreamEndCapture(blocking, &graph));
  ok(cudaGraphDestroy(graph));
  ok(cudaStreamDestroy(blocking));
  od::check(od_pool_trim(&device));
  CHECK(pool_stats(device).used_bytes == 0);
}

}  // namespace test
