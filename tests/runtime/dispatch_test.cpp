#include "support/ops.hpp"

namespace test {
namespace {

template <class T>
void write_size(od::In<T> /*x*/, od::Out<int32_t> y) {
  y[0] = sizeof(T);
}

void needs_64(od::In<int32_t> x, od::Out<int32_t> y) {
  CHECK(reinterpret_cast<uintptr_t>(x.data()) % 64 == 0);
  CHECK(reinterpret_cast<uintptr_t>(y.data()) % 64 == 0);
  twice_cpu(x, y);
}

const char* only_short(od::Input x) { return x.size() <= 2 ? nullptr : "it is too long"; }

void sum_present(od::Call call) {
  for (int output = 0; output < call.num_outputs(); ++output) {
    int32_t& sum = *call.output(output).data<int32_t>() = output;
    for (int input = 0; input < call.num_inputs(); ++input) {
      sum += call.input(input) ? *call.input(input).data<int32_t>() : 100;
    }
  }
}

od::Shape first_is_length(od::In<int32_t> length) { return {kI32, {length[0]}}; }
void count_up(od::Input /*length*/, od::Out<int32_t> y) {
  for (int32_t at = 0; at < y.size(); ++at) y[at] = at;
}

void count_elements(od::Input x, od::Out<int32_t> y) { y[0] = static_cast<int32_t>(x.size()); }
od::Shape scalar_shape() { return {kI32, {}}; }

void write_beside_call(od::Call /*call*/, od::Out<int32_t> y) { y[0] = 1; }
void write_any(od::Output y) { *y.data<int32_t>() = 1; }
void make_if_missing(od::Call call, od::Output y) {
  write_any(y ? y : call.allocate_output(0, scalar_shape()));
}

}  // namespace

TEST_CASE("a C++ kernel is not given an output of unknown shape, unless it can make it") {
  const auto run = [](const od::Op& op) { return od::Prepared(define(op))(tensor_of(Numbers{7})); };
  const auto shapeless = [] { return od::op("shapeless", "").input("x").output("y"); };
  const char* const message = "output 0 is not allocated; declare it with od::like";
  CHECK_FAILS(OD_ERROR_PLUGIN, message, run(shapeless().cpu<count_elements>()));
  CHECK_FAILS(OD_ERROR_PLUGIN, message, run(shapeless().cpu<write_beside_call>()));
  CHECK_FAILS(OD_ERROR_PLUGIN, message, run(shapeless().cpu<write_any>()));
  CHECK(read<int32_t>(run(shapeless().cpu<make_if_missing>())) == Numbers{1});
}

TEST_CASE("the call's dtype chooses the kernel") {
  const od::Prepared op(define(od::op("size", "")
                                   .input("x")
                                   .output("y", od::like("x", OD_INT32))
                                   .cpu<write_size<uint8_t>>()
                                   .cpu<write_size<double>>()));
  CHECK(read<int32_t>(op(tensor_of(Bytes{0}))) == Numbers{1});
  const od::Tensor y = tensor_of(Numbers{0});
  op.run_into({tensor_of<double>({0})}, {y});
  CHECK(read<int32_t>(y) == Numbers{8});
  CHECK_FAILS(OD_ERROR_TYPE, "test.size: input 'x' has dtype int32; expected uint8 or float64",
              op.run_into({y}, {y}));
}

TEST_CASE("a kernel's own test passes a call on, and the explanation says why") {
  const od::Prepared op(define(twice_schema()
                                   .kernel<twice_mock>(kDLExtDev)
                                   .cpu<write_size<uint8_t>>()
                                   .cpu<twice_cpu, only_short>({.name = "short"})
                                   .cpu<twice_cpu>({.name = "any"})
                                   .cpu<twice_cpu>()));
  const od::Explanation account = op.explain({tensor_of(Numbers{1, 2, 3})});
  std::string choices;
  for (const od_kernel_choice* choice : od::Items(account->choices)) {
    choices += od::text(choice->kernel, ": ",
                        choice->refusal != nullptr ? choice->refusal : "chosen", "; ");
  }
  CHECK(choices ==
        "mock int32: the call is on cpu; cpu uint8: it takes uint8; cpu short: it is too long; "
        "cpu any: chosen; cpu int32: an earlier kernel takes the call; ");
  CHECK(std::string(op.explain({tensor_of(Numbers{1})})->kernel) == "cpu short");
}

TEST_CASE("a kernel without traits is right on any layout, on the CPU and on a device") {
  Random random(15);
  const od::Prepared op = twice();
  for (int round = 0; round < 100; ++round) {
    const DLDevice device = round % 2 == 0 ? od::kCpu : kMock1;
    const Ints shape{draw(random, 1, 9), draw(random, 1, 9)};
    const Strided x(random, device, kI32, Layout::random(random, shape, 1, true));
    const Strided y(random, device, kI32, Layout::random(random, shape, 1, false));
    std::vector<uint32_t> expected = values_of<uint32_t>(x.elements());
    for (uint32_t& value : expected) value *= 2;
    od::RunOptions dry;
    dry.flags = OD_RUN_DRY;
    const std::string foreseen = Explained(op, {x}, {y}, dry).copies();
    CHECK(y.holds(y.elements()));
    CHECK(Explained(op, {x}, {y}).copies() == foreseen);
    CHECK(y.holds(bytes_of(expected)));
  }
}

TEST_CASE("the runtime aligns tensors for a kernel that asks") {
  const od::Prepared op(define(twice_schema().cpu<needs_64>({.alignment = 64})));
  const od::Tensor memory = tensor_of(Numbers{1, 5, 3, 0});
  const Explained run(op, {Lent(memory.data<int32_t>() + 1, kI32, {1}, {1})},
                      {Lent(memory.data<int32_t>() + 3, kI32, {1}, {1})});
  CHECK(read<int32_t>(memory) == Numbers{1, 5, 3, 10});
  CHECK(run.copies() ==
        "input 'x': the kernel needs it aligned, 4; output 'y': the kernel needs it aligned, 4");
  CHECK(read<int32_t>(op.run_batch({{memory, memory}})[1]) == Numbers{2, 10, 6, 20});
}

TEST_CASE("an output may overlap an input, and only a kernel with the trait sees that") {
  const od::Tensor x = tensor_of(Numbers{1, 2, 3, 4});
  CHECK(Explained(twice(), {x}, {x}).copies() == "output 'y': it overlaps an input, 16");
  const od::Prepared in_place(
      define(twice_schema().cpu<twice_cpu>({.traits = OD_KERNEL_IN_PLACE})));
  CHECK(Explained(in_place, {x}, {x}).copies().empty());
  CHECK(read<int32_t>(x) == Numbers{4, 8, 12, 16});
  in_place.run_into({Lent(x.data<int32_t>() + 1, kI32, {3}, {1})},
                    {Lent(x.data(), kI32, {3}, {1})});
  CHECK(read<int32_t>(x) == Numbers{16, 24, 32, 16});
}

TEST_CASE("a wrong output or count is named, and the next call works") {
  const od::Prepared op = twice();
  const od::Tensor x = tensor_of(Numbers{1, 2});
  CHECK_FAILS(OD_ERROR_VALUE, "output 'y' is int32 1; expected int32 2",
              op.run_into({x}, {tensor_of(Numbers{0})}));
  CHECK_FAILS(OD_ERROR_TYPE, "output 'y' is float32 2; expected int32 2",
              op.run_into({x}, {tensor_of<float>({0, 0})}));
  CHECK_FAILS(OD_ERROR_VALUE, "output 'y' is on mock:1, but the call is on cpu",
              op.run_into({x}, {x.to(kMock1)}));
  CHECK_FAILS(OD_ERROR_VALUE, "its elements may overlap",
              op.run_into({x}, {Lent(x.data(), kI32, {2}, {0})}));
  CHECK_FAILS(OD_ERROR_TYPE, "got 2 inputs; expected 1 (x)", op(x, x));
  CHECK_FAILS(OD_ERROR_TYPE, "got 2 outputs; expected 1 (y)", op.run_into({x}, {x, x}));
  CHECK_FAILS(OD_ERROR_TYPE, "input 'x' is missing", op(od::View()));
  CHECK(read<int32_t>(op(x)) == Numbers{2, 4});
}

TEST_CASE("optional and variadic arguments") {
  const od::Prepared op(define(od::op("sum", "")
                                   .input("a")
                                   .input("b", {.flags = OD_ARG_OPTIONAL, .like = "a"})
                                   .input("rest", {.flags = OD_ARG_OPTIONAL | OD_ARG_VARIADIC})
                                   .output("y", {.flags = OD_ARG_VARIADIC, .like = "a"})
                                   .cpu<sum_present>()));
  const od::Tensor one = tensor_of(Numbers{1});
  CHECK(read<int32_t>(op(one)) == Numbers{101});
  CHECK(read<int32_t>(op(one, od::View(), one, one)) == Numbers{103});
  const od::Tensor y = tensor_of(Numbers{0});
  op.run_into({one, one}, {tensor_of(Numbers{0}), y});
  CHECK(read<int32_t>(y) == Numbers{3});
  CHECK_FAILS(OD_ERROR_VALUE, "two of the given outputs overlap", op.run_into({one}, {y, y}));
  const od::Tensor pair = tensor_of(Numbers{1, 2});
  Numbers memory(4);
  const Lent odd(&memory[1], kI32, {2}, {2});
  CHECK_FAILS(OD_ERROR_VALUE, "overlap",
              op.run_into({pair}, {Lent(memory.data(), kI32, {2}), odd}));
  op.run_into({pair}, {Lent(memory.data(), kI32, {2}, {2}), odd});
  CHECK(Numbers{memory[0], memory[1]} == Numbers{101, 102});
  CHECK_FAILS(OD_ERROR_VALUE, "input 'b' has shape 2; expected 1, as input 'a' has",
              op(one, tensor_of(Numbers{1, 2})));
  CHECK_FAILS(OD_ERROR_TYPE, "input 'rest[1]' has dtype uint8",
              op(one, one, one, tensor_of(Bytes{1})));
}

TEST_CASE("a shape rule reads a host-side input, wherever and however that lies") {
  const od::Prepared op(
      define(od::op("range", "")
                 .input("length", {.dtypes = OD_INT32, .flags = OD_ARG_HOST | OD_ARG_SETS_SHAPE})
                 .output("y")
                 .shapes<first_is_length>()
                 .cpu<count_up>()));
  const od::Tensor three = tensor_of(Numbers{3});
  const od::Tensor y = op(three.to(kMock1));
  CHECK(y.device().device_type == kDLCPU);
  CHECK(read<int32_t>(y) == Numbers{0, 1, 2});
  CHECK_FAILS(OD_ERROR_VALUE, "output 'y' has a negative extent", op(tensor_of(Numbers{-1})));

  const auto infer = [&](od::View input) {
    od::Shape shape;
    od_shape* pointer = &shape;
    od::check(od_infer(op.get(), 1, std::array{input.get()}.data(), 1, &pointer, 1));
    return shape.known() ? od::shape_text(shape.extents()) : "unknown";
  };
  CHECK(infer(three) == "3");
  CHECK(infer(Lent(nullptr, kI32, {1})) == "unknown");
  CHECK(infer(three.to(kMock1)) == "unknown");
}

TEST_CASE("a shape-only input is never moved, and a host-side result is no fallback") {
  const od::Prepared op(define(od::op("count", "")
                                   .input("x", {.flags = OD_ARG_SHAPE_ONLY})
                                   .output("y", {.flags = OD_ARG_HOST})
                                   .shapes<scalar_shape>()
                                   .cpu<count_elements>()));
  od::RunOptions strict;
  strict.fallback = OD_FALLBACK_ERROR;
  const Explained run(op, {Lent(nullptr, kU8, {4, 5}, {}, kMock1)}, {}, strict);
  CHECK(read<int32_t>(run.outputs[0]) == Numbers{20});
  CHECK(run.account->bytes_copied == 0);
  CHECK(run.account->is_fallback == 0);
}

TEST_CASE("the caller's allocator makes the outputs, and gets them back if the call fails") {
  const od::Tensor memory = tensor_of(Numbers{0, 0});
  Counted made(memory);
  od::RunOptions options;
  options.allocate_data = &made;
  options.allocate = [](void* data, od_allocation*, od_tensor** tensor) -> od_status {
    *tensor = static_cast<Counted*>(data)->get();
    return OD_OK;
  };
  CHECK(twice().run({tensor_of(Numbers{1, 2})}, options)[0].get() == made.get());
  CHECK(read<int32_t>(memory) == Numbers{2, 4});
  CHECK(made.ended() == 1);
  CHECK_FAILS(OD_ERROR_VALUE, "is int32 2; expected int32 1",
              twice().run({tensor_of(Numbers{1})}, options));
  CHECK(made.ended() == 2);
}

TEST_CASE("the caller's allocator knows what it makes, and says why it cannot") {
  od::RunOptions options;
  options.allocate = [](void*, od_allocation* request, od_tensor** tensor) -> od_status {
    request->message = "the arena is full";
    if (request->sample == 1 && request->output == 0) return OD_ERROR_MEMORY;
    return od_tensor_empty(request->shape, &request->device, nullptr, tensor);
  };
  const od::Tensor x = tensor_of(Numbers{1, 2});
  CHECK_FAILS(
      OD_ERROR_MEMORY,
      "sample 1: the caller's allocator did not make output 'y' (int32 2): the arena is full",
      twice().run_batch({{x, x}}, options));
}

}  // namespace test
