#include <opdock/philox.h>

#include <set>

#include "support/ops.hpp"

namespace test {
namespace {

void refuse_negative(od::In<int32_t> x, od::Out<int32_t> y) {
  if (x[0] < 0) od::fail(OD_ERROR_VALUE, "it is ", x[0]);
  twice_cpu(x, y);
}

void write_batch_size(od::Call call) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    *call.output(0, sample).data<int32_t>() = static_cast<int32_t>(call.batch_size());
  }
}

void draw_word(od::Call call, od::Input /*x*/, od::Out<int32_t> y) {
  std::array<uint32_t, 4> words{};
  od_random_block(call.key(), 0, words.data());
  y[0] = static_cast<int32_t>(words[0]);
}

Numbers firsts(const std::vector<od::Tensor>& samples) {
  Numbers values;
  for (const od::Tensor& sample : samples) values.push_back(read<int32_t>(sample)[0]);
  return values;
}

od::Tensor stack_view(const std::vector<od::Tensor>& samples) {
  std::vector<const od_tensor*> pointers(samples.size());
  std::ranges::transform(samples, pointers.begin(), &od::View::get);
  od_tensor* dense = nullptr;
  od::check(od_tensor_stack_view(pointers.data(), std::ssize(pointers), &dense));
  return od::Tensor(dense);
}

}  // namespace

TEST_CASE("samples may differ in shape, and those of one shape have a dense view") {
  for (const DLDevice device : {od::kCpu, kMock1}) {
    const od::Tensor a = tensor_of(Numbers{1, 2, 3}, device);
    const od::Tensor b = tensor_of(Numbers{4}, device);
    const auto ragged = twice().run_batch({{a, b}});
    CHECK(read<int32_t>(ragged[0]) == Numbers{2, 4, 6});
    CHECK(read<int32_t>(ragged[1]) == Numbers{8});
    CHECK_FAILS(OD_ERROR_UNSUPPORTED, "sample 1 (int32 1) does not lie", stack_view(ragged));

    const auto uniform = twice().run_batch({{a, ragged[0]}});
    const od::Tensor dense = stack_view(uniform);
    CHECK(dense.data() == uniform[0].data());
    CHECK(shape_of(dense) == Ints{2, 3});
    CHECK(read<int32_t>(dense) == Numbers{2, 4, 6, 4, 8, 12});
  }
  CHECK(twice().run_batch({{}}).empty());
}

TEST_CASE("a kernel with the trait gets the whole batch, and any other one sample at a time") {
  const od::Tensor x = tensor_of(Numbers{0});
  const auto sizes = [&](uint64_t traits) {
    return firsts(od::Prepared(define(twice_schema().cpu<write_batch_size>({.traits = traits})))
                      .run_batch({{x, x, x}}));
  };
  CHECK(sizes(OD_KERNEL_BATCH) == Numbers{3, 3, 3});
  CHECK(sizes(0) == Numbers{1, 1, 1});
}

TEST_CASE("an input beside a batch is shared, and copied once") {
  const od::Tensor ten = tensor_of(Numbers{10}, kMock1);
  od_explanation* explanation = nullptr;
  od::RunOptions options;
  options.explanation = &explanation;
  const auto sums =
      od::Prepared("core.add")
          .run_batch({{tensor_of(Numbers{1}, kMock1), tensor_of(Numbers{2}, kMock1)}, {ten}},
                     options);
  const od::Explanation account(explanation);
  CHECK(firsts(sums) == Numbers{11, 12});
  CHECK(account->copies[0]->bytes == 8);
  CHECK(account->copies[1]->bytes == 4);
}

TEST_CASE("outputs may be other samples' inputs") {
  const od::Tensor a = tensor_of(Numbers{1});
  const od::Tensor b = tensor_of(Numbers{5});
  const std::array inputs{a.get(), b.get()};
  std::array outputs{const_cast<od_tensor*>(b.get()), const_cast<od_tensor*>(a.get())};
  const od::Prepared op(define(twice_schema().cpu<twice_cpu>({.traits = OD_KERNEL_IN_PLACE})));
  od::check(od_run_batch(op.get(), 2, inputs.data(), 1, outputs.data(), 1, nullptr));
  CHECK(firsts({a, b}) == Numbers{10, 2});
}

TEST_CASE("every sample that fails is named, nothing is returned, and the next batch works") {
  const od::Prepared op(define(twice_schema().cpu<refuse_negative>()));
  const od::Tensor good = tensor_of(Numbers(20000, 1));
  const od::Tensor bad = tensor_of(Numbers{-7});
  const std::array inputs{good.get(), bad.get(), good.get(), bad.get()};
  std::array<od_tensor*, 4> outputs{};
  CHECK(od_run_batch(op.get(), 4, inputs.data(), 1, outputs.data(), 1, nullptr) == OD_ERROR_VALUE);
  const od_error* error = od_last_error();
  CHECK(std::string(error->message) == "test.twice: sample 1: it is -7");
  CHECK(error->sample == 1);
  CHECK(error->next->sample == 3);
  CHECK(error->next->next == nullptr);
  CHECK(outputs == std::array<od_tensor*, 4>{});
  CHECK(firsts(op.run_batch({{good, good}})) == Numbers{2, 2});
  CHECK_FAILS(OD_ERROR_TYPE, "sample 1: input 'x' is uint8 1, but",
              op.run_batch({{good, tensor_of(Bytes{1})}}));
}

TEST_CASE("a batch of images with one that is not names that one") {
  const od::Tensor jpeg =
      od::Prepared("codec.encode", "format=jpeg")(tensor_of(Bytes(64, 77), kU8, {8, 8}));
  const od::Prepared decode("codec.decode");
  CHECK_FAILS(OD_ERROR_DATA, "codec.decode: sample 1: input 'data' (5 bytes) is not a JPEG, PNG",
              decode.run_batch({{jpeg, tensor_of(Bytes{'h', 'e', 'l', 'l', 'o'}), jpeg}}));
  CHECK(read_bytes(decode.run_batch({{jpeg, jpeg}})[1]) == Bytes(192, 77));
}

TEST_CASE("Philox gives the published values") {
  using Words = std::array<uint32_t, 4>;
  Words zeros{};
  od_philox(0, zeros.data());
  CHECK(zeros == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  Words pi{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344};
  od_philox(0x299f31d0a4093822, pi.data());
  CHECK(pi == Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("a sample's random values follow from the key and its index alone") {
  const od::Prepared op(define(twice_schema().flags(OD_OP_RANDOM).cpu<draw_word>()));
  const od::Tensor x = tensor_of(Numbers{0});
  const auto drawn = [&](od_random_key key, size_t count) {
    od::RunOptions options;
    key.size = sizeof(key);
    options.key = &key;
    return firsts(op.run_batch({od::Batch(count, x)}, options));
  };
  const Numbers three = drawn({0, 7, 0, 0, nullptr, nullptr}, 3);
  const uint64_t last = 2;
  CHECK(drawn({0, 7, 0, 0, &last, nullptr}, 1)[0] == three[2]);
  const std::array<uint64_t, 3> seeds{8, 9, 7};
  const Numbers apart = drawn({0, 1, 0, 0, nullptr, seeds.data()}, 3);
  CHECK(apart[0] == drawn({0, 8, 0, 0, nullptr, nullptr}, 1)[0]);
  CHECK(apart[2] == three[2]);
  const std::set<int32_t> all{three[0],
                              three[1],
                              three[2],
                              drawn({0, 8, 0, 0, nullptr, nullptr}, 1)[0],
                              drawn({0, 7, 1, 0, nullptr, nullptr}, 1)[0],
                              drawn({0, 7, 0, 1, nullptr, nullptr}, 1)[0],
                              firsts({op(x)})[0],
                              firsts({op(x)})[0]};
  CHECK(all.size() == 8);
}

}  // namespace test
