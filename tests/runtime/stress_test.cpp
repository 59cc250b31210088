// Many threads that run, load and unload at once.
#include <opdock/loader.hpp>
#include <thread>

#include "support/files.hpp"
#include "support/ops.hpp"

namespace test {
namespace {

constexpr int kThreads = 16;
constexpr int kRounds = 40;

// The plugin is unloaded while its operator, and then its tensor, are still in use.
void outlive_plugin() {
  od::Plugin plugin(built("answer.so"));
  const od::Prepared give("answer.give");
  plugin.unload();
  const od::Tensor answer = give();
  CHECK(read<int32_t>(answer) == Numbers{42});
}

// Another thread's plugin may or may not be there.
void use_if_loaded() {
  try {
    CHECK(read<int32_t>(od::Prepared("answer.give")()) == Numbers{42});
  } catch (const od::Error& error) {
    CHECK(error.code() == OD_ERROR_NOT_FOUND);
  }
  CHECK(od::operators().size() > 10);
}

class Workload {
 public:
  explicit Workload(DLDevice device) : device_(device) {
    Random random(1);
    image_ = tensor_of(random_bytes(random, int64_t{96} * 128 * 3), kU8, {96, 128, 3});
    expected_ = read_bytes(sobel_(gray_(image_)));
    od::GraphBuilder builder;
    builder.output("y", builder.node(sobel_, {builder.node(gray_, {builder.input("x")})}));
    json_ = builder.finish().json();
    shared_ = image_.to(device);
  }

  void step(int64_t kind, const od_stream* stream) const {
    switch (kind) {
      case 0: outlive_plugin(); break;
      case 1: use_if_loaded(); break;
      case 2: run_calls(stream); break;
      case 3: run_graph(stream); break;
      case 4: run_loader(); break;
      default: od::check(od_pool_trim(&device_));
    }
  }

 private:
  void run_calls(const od_stream* stream) const {
    const od::RunOptions options(stream);
    const std::vector<od::Tensor> grays = gray_.run_batch({{shared_, shared_}}, options);
    CHECK(read_bytes(sobel_(grays[1])) == expected_);
  }

  void run_graph(const od_stream* stream) const {
    od::GraphOptions options(&device_);
    options.stream = stream;
    CHECK(read_bytes(od::Graph::from_json(json_).run({image_}, options)[0]) == expected_);
  }

  // It is left after a batch, with more in work.
  void run_loader() const {
    const od_tensor* field = image_.get();
    auto source = od::sized<od_source_desc>();
    source.data = const_cast<od_tensor*>(field);
    source.next = [](void* data, od_sample* sample) -> od_status {
      sample->cursor = data;
      sample->fields = reinterpret_cast<const od_tensor* const*>(&sample->cursor);
      sample->num_fields = 1;
      return OD_OK;
    };
    const od::Graph graph = od::Graph::from_json(json_);
    od::LoaderOptions options(1);
    options.device = &device_;
    const od::LoadedBatch batch =
        od::Loader(od::Source::callback(source), &graph, options).begin().next();
    CHECK(read_bytes(batch->fields[0]->dense) == expected_);
  }

  DLDevice device_;
  od::Prepared gray_{"image.gray"}, sobel_{"image.sobel"};
  od::Tensor image_, shared_;
  Bytes expected_;
  std::string json_;
};

void stress(DLDevice device) {
  od::check(od_pool_trim(&device));
  const int64_t tensors = od_live_tensors();
  {
    const Workload workload(device);
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        Random random(thread);
        const od::Stream stream(device);
        for (int round = 0; round < kRounds; ++round) {
          CHECK_NOTHROW(workload.step(draw(random, 0, 5), stream.get()));
        }
      });
    }
  }
  od::check(od_pool_trim(&device));
  CHECK(od_live_tensors() == tensors);
  CHECK(!is_mapped(built("answer.so")));
}

}  // namespace

TEST_CASE("sixteen threads run, load and unload at once [cpu]") { stress(od::kCpu); }
DEVICE_TEST("sixteen threads run, load and unload at once") { stress(device); }

}  // namespace test
