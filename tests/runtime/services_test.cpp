#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/ops.hpp"

namespace test {
namespace {

// Runs a lambda as the kernel of an operator with one input, and one output of unknown shape.
class Scripted {
 public:
  explicit Scripted(std::function<void(od::Call)> body, DLDeviceType device = kDLCPU)
      : body_(std::move(body)), prepared_(define_on(device)) {}
  const od::Prepared& operator*() const { return prepared_; }

 private:
  od::Operator define_on(DLDeviceType device) {
    od::Op schema = od::op("script", "").input("x").output("y").kernel<run>(device);
    od_op_desc desc = *schema.describe();
    desc.data = &body_;
    return define(desc);
  }

  static void run(od::Call call) {
    (*static_cast<std::function<void(od::Call)>*>(call.get()->op_data))(call);
  }

  std::function<void(od::Call)> body_;
  od::Prepared prepared_;
};

void keep_positive(od::Call call) {
  const od::In<int32_t> x(call.input(0).get());
  const auto positive = [](int32_t value) { return value > 0; };
  const int64_t count = std::count_if(x.data(), x.data() + x.size(), positive);
  std::copy_if(x.data(), x.data() + x.size(),
               call.allocate_output(0, {kI32, {count}}).data<int32_t>(), positive);
}

struct Doubled {
  int32_t value;
  std::shared_ptr<int> alive;
};
std::weak_ptr<int> last_state;

Doubled double_once(int32_t amount) {
  if (amount == 13) od::fail(OD_ERROR_VALUE, "13 is unlucky");
  Doubled state{2 * amount, std::make_shared<int>()};
  last_state = state.alive;
  return state;
}

void fill_late(od::Call call, od::State<Doubled> state, od::Input /*x*/, od::Out<int32_t> y) {
  mock::control().launch(call.stream(), [from = &state->value, to = y.data()] { *to = *from; });
}

int64_t nested_sum() {
  std::atomic<int64_t> sum{0};
  const Scripted op([&sum](od::Call call) {
    call.parallel_for(64, 1, [&](int64_t begin, int64_t end) {
      call.parallel_for((end - begin) * 1000, 10,
                        [&](int64_t from, int64_t to) { sum += to - from; });
    });
    (void)call.allocate_output(0, {kU8, {}});
  });
  (void)(*op)(tensor_of(Bytes{0}));
  return sum;
}

}  // namespace

TEST_CASE("a kernel makes outputs whose shapes depend on the data") {
  const Scripted op(keep_positive);
  const od::Tensor x = tensor_of(Numbers{3, -1, 4});
  CHECK(read<int32_t>((*op)(x)) == Numbers{3, 4});
  CHECK(read<int32_t>((*op)(x.to(kMock1))) == Numbers{3, 4});
  CHECK((*op).explain({x})->is_complete == 0);
  CHECK_FAILS(OD_ERROR_VALUE, "output 'y' is int32 3; expected int32 2", (*op).run_into({x}, {x}));
  (*op).run_into({x}, {Lent(x.data<int32_t>() + 2, kI32, {2}, {-1})});
  CHECK(read<int32_t>(x) == Numbers{3, 4, 3});
}

TEST_CASE("a kernel's own tensor is the result where it can be, and is copied otherwise") {
  const od::Tensor memory = tensor_of(Numbers{0, 1, 2, 3});
  Counted own(memory);
  const Scripted op([&](od::Call call) { call.set_output(0, own.get()); });
  od::Tensor y = (*op)(tensor_of(Bytes{0}));
  CHECK(y.data() == memory.data());
  CHECK(own.ended() == 0);
  y = {};
  CHECK(own.ended() == 1);

  own.get()->dl_tensor.byte_offset = 12;
  own.get()->dl_tensor.strides[0] = -1;
  for (const DLDevice device : {od::kCpu, kMock1}) {
    y = (*op)(tensor_of(Bytes{0}, device));
    CHECK(y.is_compact());
    CHECK(read<int32_t>(y) == Numbers{3, 2, 1, 0});
  }
  CHECK(own.ended() == 3);
  own.get()->dl_tensor.device = kMock0;
  CHECK_FAILS(OD_ERROR_VALUE, "made output 'y' on mock:0; expected cpu", (*op)(memory));
  CHECK(own.ended() == 4);
}

TEST_CASE("a kernel's legacy tensor is copied into a given output before it ends") {
  Numbers values{0, 1, 2, 3};
  int64_t length = 3;
  DLManagedTensor own{{values.data(), od::kCpu, 1, kI32, &length, nullptr, 4}, &values, nullptr};
  own.deleter = [](DLManagedTensor* self) {
    static_cast<Numbers*>(self->manager_ctx)->assign(4, 9);
  };
  const Scripted op([&](od::Call call) { call.set_output(0, &own); });
  const od::Tensor y = tensor_of(Numbers(3));
  (*op).run_into({tensor_of(Bytes{0})}, {y});
  CHECK(read<int32_t>(y) == Numbers{1, 2, 3});
  CHECK(values == Numbers(4, 9));
}

TEST_CASE("a retained input outlives the call: shared if it is ours, and copied if it was lent") {
  od::Tensor kept;
  const Scripted op([&](od::Call call) {
    kept = od::Tensor(call.retain(call.input(0)));
    call.set_output(0, call.retain(call.input(0)));
  });
  const od::Tensor x = tensor_of(Numbers{5});
  CHECK((*op)(x).data() != x.data());
  CHECK(kept.data() == x.data());
  CHECK((kept.get()->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0);
  (void)(*op)(Lent(x));
  const od::Tensor of_lent = kept;
  (void)(*op)(od::Tensor::import(Lent(x).get()));
  *x.data<int32_t>() = 6;
  CHECK(read<int32_t>(of_lent) == Numbers{5});
  CHECK(read<int32_t>(kept) == Numbers{5});
}

TEST_CASE("a kernel that breaks the contract gets an error") {
  const od::Tensor x = tensor_of(Numbers{1});
  CHECK_FAILS(OD_ERROR_PLUGIN, "did not make output 'y'", (*Scripted([](od::Call) {}))(x));
  CHECK_FAILS(OD_ERROR_FAILED, "test.script: oops",
              (*Scripted([](od::Call) { throw std::runtime_error("oops"); }))(x));
  CHECK_FAILS(OD_ERROR_MEMORY, "scratch",
              (*Scripted([](od::Call call) { (void)call.scratch<char>(INT64_MAX); }))(x));
  const Scripted repeats([](od::Call call) {
    keep_positive(call);
    keep_positive(call);
  });
  CHECK_FAILS(OD_ERROR_PLUGIN, "which exists already", (*repeats)(x));
  const Scripted mixes([](od::Call call) {
    (void)call.allocate_output(0, {call.input(0).size() == 1 ? kI32 : kU8, {1}});
  });
  CHECK_FAILS(OD_ERROR_TYPE, "sample 1: output 'y' is uint8 1",
              (*mixes).run_batch({{x, tensor_of(Numbers{1, 2})}}));
}

TEST_CASE("an error's payload reaches the host, and ends once") {
  int ended = 0;
  const Scripted op([&](od::Call call) {
    call.get()->host->fail_with(call.get(), OD_ERROR_FAILED, 0, "see the payload", "test.count",
                                &ended, [](void* count) { ++*static_cast<int*>(count); });
  });
  CHECK_FAILS(OD_ERROR_FAILED, "see the payload", (*op)(tensor_of(Bytes{0})));
  CHECK(std::string(od_last_error()->payload_type) == "test.count");
  CHECK(od_last_error()->payload == &ended);
  CHECK(ended == 0);
  od_clear_error();
  CHECK(ended == 1);
}

TEST_CASE("a kernel calls another operator, on its own stream") {
  const od::Prepared inner = twice();
  const auto& calls =
      *static_cast<const od_calls_extension*>(host().extension(OD_CALLS_EXTENSION, 1));
  const Scripted outer(
      [&](od::Call call) {
        const od_stream stream{sizeof(od_stream), call.device(), call.stream(), 0};
        const od::RunOptions options(&stream);
        od_tensor* result = nullptr;
        od::check(calls.run_batch(inner.get(), 1, call.get()->inputs, 1, &result, 1, &options));
        call.set_output(0, result);
      },
      kDLExtDev);
  const od::Stream stream(kMock1);
  CHECK(read<int32_t>((*outer).run({tensor_of(Numbers{4}, kMock1)},
                                   od::RunOptions(stream.get()))[0]) == Numbers{8});
}

TEST_CASE("prepare runs once, and its state lasts until queued work is done") {
  const od::Operator op =
      define(twice_schema().attr("amount", 0).prepare<double_once>().kernel<fill_late>(kDLExtDev));
  CHECK_FAILS(OD_ERROR_VALUE, "test.twice: 13 is unlucky", od::Prepared(op, "amount=13"));
  const od::Stream stream(kMock0);
  const od::Tensor x = tensor_of(Numbers{0}, kMock0, stream.get());
  Gate gate(stream.get());
  od::Prepared(op, "amount=21").run_into({Lent(x)}, {Lent(x)}, od::RunOptions(stream.get()));
  CHECK(!last_state.expired());
  gate.open();
  stream.synchronize();
  CHECK(last_state.expired());
  CHECK(read<int32_t>(x) == Numbers{42});
}

TEST_CASE("a kernel's state is made once for each device") {
  static std::string events;
  od::Op schema = twice_schema().kernel<twice_mock>(kDLExtDev);
  od_op_desc desc = *schema.describe();
  od_kernel_desc kernel = *desc.kernels[0];
  kernel.prepare = [](const od_call*, void**) -> od_status {
    events += od::text('+', mock::control().current_device());
    return OD_OK;
  };
  kernel.release = [](void*) { events += od::text('-', mock::control().current_device()); };
  const std::array<const od_kernel_desc*, 2> kernels{&kernel, nullptr};
  desc.kernels = kernels.data();
  {
    const od::Prepared op(define(desc));
    for (const DLDevice device : {kMock1, kMock0, kMock1})
      (void)read_bytes(op(tensor_of(Numbers{1}, device)));
    mock::control().drain();
  }
  CHECK(events == "+1+0-0-1");
}

TEST_CASE("parallel_for covers its range once, nested and from many threads, with any pool size") {
  for (const int32_t threads : {1, 7, 2}) {
    od::check(od_set_num_threads(threads));
    CHECK(od_num_threads() == threads);
    std::atomic<int64_t> total{0};
    const auto work = [&total] { total += nested_sum(); };
    {
      const std::array callers{std::jthread(work), std::jthread(work), std::jthread(work)};
    }
    CHECK(total == 3 * 64000);
  }
  CHECK_FAILS(OD_ERROR_VALUE, "the number of threads is -1", od::check(od_set_num_threads(-1)));
  od::check(od_set_num_threads(0));
}

TEST_CASE("a forked child has a thread pool of its own, and is refused its parent's devices") {
#ifdef __SANITIZE_THREAD__
  skip_reason() = "ThreadSanitizer cannot start threads after a fork";
  return;
#endif
  od::check(od_set_num_threads(3));
  CHECK(nested_sum() == 64000);
  od::Tensor inherited = tensor_of(Numbers{1}, kMock0);
  mock::control().drain();
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    const std::string error = error_of(OD_ERROR_DEVICE, [&] { (void)read_bytes(inherited); });
    inherited = {};
    _exit(nested_sum() == 64000 && error.find("after a fork") != std::string::npos ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  od::check(od_set_num_threads(0));
}

TEST_CASE("a kernel is told the call's fallback policy") {
  const Scripted op([](od::Call call) {
    *call.allocate_output(0, {kI32, {}}).data<int32_t>() = call.get()->fallback;
  });
  od::RunOptions options;
  options.fallback = OD_FALLBACK_ERROR;
  CHECK(read<int32_t>((*op).run({tensor_of(Bytes{0})}, options)[0]) == Numbers{OD_FALLBACK_ERROR});
}

TEST_CASE("no deleter runs while a service holds the call's lock") {
  const od::Stream stream(kMock0);
  const od::Tensor memory = tensor_of(Numbers{1}, kMock0);
  Counted foreign(memory);
  const Scripted op(
      [&](od::Call call) {
        {
          const Gate gate(stream.get());
          (void)od::Tensor::import(foreign.get(), stream.get());
        }
        mock::control().drain();
        mock::control().limit_memory(0, 0);
        void* scratch = nullptr;
        call.get()->host->scratch(call.get(), OD_SCRATCH_DEVICE, 1 << 20, &scratch);
        mock::control().limit_memory(0, UINT64_MAX);
        CHECK(foreign.ended() == 0);
      },
      kDLExtDev);
  od::check(od_pool_trim(&kMock0));
  CHECK_FAILS(OD_ERROR_MEMORY, "out of memory on mock:0", (*op)(memory));
  stream.synchronize();
  CHECK(foreign.ended() == 1);
}

}  // namespace test
