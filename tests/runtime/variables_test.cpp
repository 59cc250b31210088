// Attributes with a value for each sample.
#include "support/ops.hpp"

namespace test {
namespace {

od::Attr variable() { return {.range = {{-9, 9}}, .variable = true}; }

void scale(od::In<int32_t> x, od::Out<int32_t> y, int factor) {
  for (int64_t at = 0; at < x.size(); ++at) y[at] = factor * x[at];
}

void scale_batch(od::Call call) {
  for (int64_t at = 0; at < call.batch_size(); ++at) {
    CHECK(call.num_inputs() == 1);
    scale(call.input(0, at).get(), call.output(0, at).get(),
          static_cast<int>(call.attr(0, at).integer));
  }
}

od::Op schema() {
  return od::op("scale", "")
      .input("x")
      .output("y", od::like("x"))
      .required<int>("factor", variable());
}

// Of a batch of two ones, each with its value; or the error.
std::string scaled(const od::Prepared& op, const od::Tensor& first, const od::Tensor& second) {
  const od::Tensor one = tensor_of(bytes_of(Numbers{1}), kI32, {1}, od::kCpu);
  const std::array<const od_tensor*, 4> inputs{one.get(), one.get(), first.get(), second.get()};
  std::array<od_tensor*, 2> outputs{};
  if (od_run_batch(op.get(), 2, inputs.data(), 2, outputs.data(), 1, nullptr) != OD_OK)
    return od_error_message();
  const od::Tensor a(outputs[0]), b(outputs[1]);
  return od::text(*a.data<int32_t>(), " ", *b.data<int32_t>());
}

template <class T>
od::Tensor number(T value, DLDevice device = od::kCpu) {
  return tensor_of(bytes_of(std::vector<T>{value}), od::dtype_of<T>(), {}, device);
}

od::Shape sized_by(int length) { return {kI32, {length}}; }
void zeros(od::Out<int32_t> y) { std::fill_n(y.data(), y.size(), 0); }
void bake(int /*factor*/) {}

}  // namespace

TEST_CASE("a variable attribute is a constant, or an input of any real dtype on any device") {
  for (const od::Op& made :
       {schema().cpu<scale>(), schema().cpu<scale_batch>({.traits = OD_KERNEL_BATCH})}) {
    const od::Operator op = define(made);
    CHECK(op.input_index("factor") == 1);
    CHECK(op.input_index("other") == -1);
    CHECK(od::Items(op.desc().inputs).size() == 1);
    const od::Prepared seven(op, "factor=7"), open(op);
    CHECK(scaled(seven, {}, {}) == "7 7");
    CHECK(scaled(seven, number<int8_t>(-2), number<int8_t>(3)) == "-2 3");
    CHECK(scaled(open, number(4.0F, kMock0), number(5.0F, kMock0)) == "4 5");
    CHECK(scaled(open, {}, {}) == "test.scale: attribute 'factor' is missing; it takes an integer");
  }
}

TEST_CASE("a wrong value names its sample") {
  const od::Prepared op(define(schema().cpu<scale>()));
  const auto refusal = [&](double value) { return scaled(op, number(1.0), number(value)); };
  CHECK(refusal(10) == "test.scale: sample 1: attribute 'factor' is 10; expected -9 to 9");
  CHECK(refusal(0.5) == "test.scale: sample 1: attribute 'factor' is 0.5; expected an integer");
  CHECK(refusal(INFINITY) ==
        "test.scale: sample 1: attribute 'factor' is inf; expected a finite number");
  const od::Tensor two = tensor_of(bytes_of(Numbers{1, 2}), kI32, {2}, od::kCpu);
  CHECK(scaled(op, two, two).ends_with("has shape 2; expected one number for a sample"));
}

TEST_CASE("a remembered plan does not keep an earlier call's value") {
  const od::Prepared op(define(schema().cpu<scale>()), "factor=7");
  const od::Tensor x = tensor_of(bytes_of(Numbers{1}), kI32, {1}, od::kCpu),
                   y = od::Tensor::empty({kI32, {1}});
  for (const int factor : {7, 7, 2, 3, 7}) {
    const od::Tensor value = number(factor);
    const std::array<const od_tensor*, 2> inputs{x.get(), value.get()};
    auto* output = const_cast<od_tensor*>(y.get());
    od::check(od_run(op.get(), inputs.data(), factor == 7 ? 1 : 2, &output, 1, nullptr));
    CHECK(*y.data<int32_t>() == factor);
  }
}

TEST_CASE("a shape that depends on a value is unknown until that exists") {
  const od::Prepared op(define(od::op("zeros", "")
                                   .output("y")
                                   .attr("length", 1, variable())
                                   .shapes<sized_by>()
                                   .cpu<zeros>()));
  const od::Tensor three = number(3);
  od_tensor hollow = *three.get();
  hollow.deleter = nullptr;
  hollow.dl_tensor.data = nullptr;
  const auto shape_for = [&](const od_tensor* value) {
    od::Shape shape;
    od_shape* pointer = &shape;
    od::check(od_infer(op.get(), 1, &value, 1, &pointer, 1));
    return shape;
  };
  CHECK(shape_for(three.get())[0] == 3);
  CHECK(!shape_for(&hollow).known());
}

TEST_CASE("what would use one value for all samples is refused as it is declared") {
  CHECK_FAILS(OD_ERROR_PLUGIN, "a kernel takes attribute 'factor', which varies by sample",
              schema().cpu<scale>({.traits = OD_KERNEL_BATCH}));
  CHECK_FAILS(OD_ERROR_PLUGIN, "prepare takes attribute 'factor', which varies",
              schema().prepare<bake>());
  CHECK_FAILS(OD_ERROR_PLUGIN, "cannot follow the variadic input 'rest'",
              define(schema().input("rest", {.flags = OD_ARG_VARIADIC}).cpu<scale>()));
  CHECK_FAILS(OD_ERROR_PLUGIN, "is variable, but is not a bool, a number or a list",
              define(schema().attr("mode", "a", {.variable = true}).cpu<scale>()));
}

}  // namespace test
