// A prepared operator remembers the plans of its first calls. That must change no later call's
// outcome.
#include <numeric>

#include "support/ops.hpp"

namespace test {
namespace {

// Three 2x3 tensors of int32, with room around them.
struct Operands {
  Operands() {
    std::iota(memory.begin(), memory.end(), 1);
    for (size_t at = 0; at < 3; ++at) {
      tensors[at].version = {DLPACK_MAJOR_VERSION, 0};
      tensors[at].dl_tensor = {
          &memory[32 * at + 16], od::kCpu,           2, od::dtype_of<int32_t>(),
          shapes[at].data(),     strides[at].data(), 0};
      pointers[at] = &tensors[at];
    }
  }

  // The error, or else all of the memory.
  std::string run(const od::Prepared& op) {
    if (od_run(op.get(), pointers.data(), 2, &pointers[2], 1, nullptr) != OD_OK) {
      return od_last_error()->message;
    }
    if (pointers[2] != &tensors[2]) (void)od::Tensor(pointers[2]);
    return {reinterpret_cast<const char*>(memory.data()), sizeof(memory)};
  }

  std::array<int32_t, 128> memory{};
  std::array<std::array<int64_t, 2>, 3> shapes{{{2, 3}, {2, 3}, {2, 3}}},
      strides{{{3, 1}, {3, 1}, {3, 1}}};
  std::array<od_tensor, 3> tensors{};
  std::array<od_tensor*, 3> pointers{};
};

void move_by(DLTensor& tensor, int bytes) { tensor.data = static_cast<char*>(tensor.data) + bytes; }

int rules = 0;
bool is_fast_allowed = false;

od::Shape counted_rule(od::In<int32_t> x) {
  ++rules;
  return od::Shape(x);
}
void fast(od::In<int32_t> /*x*/, od::Out<int32_t> y) { y[0] = -1; }
const char* supports_fast() { return is_fast_allowed ? nullptr : "not now"; }

}  // namespace

TEST_CASE("a second call that differs in anything ends as a first one would") {
  using Change = void (*)(od_tensor*&);
  const std::vector<Change> changes{
      [](od_tensor*&) {},
      [](od_tensor*& t) { t = nullptr; },
      [](od_tensor*& t) { t->version.major = 2; },
      [](od_tensor*& t) { t->flags = DLPACK_FLAG_BITMASK_READ_ONLY; },
      [](od_tensor*& t) { t->dl_tensor.data = nullptr; },
      [](od_tensor*& t) { t->dl_tensor.device.device_type = kDLMetal; },
      [](od_tensor*& t) { t->dl_tensor.ndim = 1; },
      [](od_tensor*& t) { t->dl_tensor.ndim = -1; },
      [](od_tensor*& t) { t->dl_tensor.dtype.code = kDLFloat; },
      [](od_tensor*& t) { t->dl_tensor.dtype.bits = 16; },
      [](od_tensor*& t) { t->dl_tensor.dtype.lanes = 2; },
      [](od_tensor*& t) { t->dl_tensor.shape = nullptr; },
      [](od_tensor*& t) { t->dl_tensor.shape[0] = 1; },
      [](od_tensor*& t) { t->dl_tensor.shape[0] = 3; },
      [](od_tensor*& t) { t->dl_tensor.shape[1] = 0; },
      [](od_tensor*& t) { t->dl_tensor.strides = nullptr; },
      [](od_tensor*& t) { t->dl_tensor.strides[0] = -3; },
      [](od_tensor*& t) { t->dl_tensor.strides[1] = 0; },
      [](od_tensor*& t) { t->dl_tensor.byte_offset = 8; },
      [](od_tensor*& t) { move_by(t->dl_tensor, 1); },
      [](od_tensor*& t) { move_by(t->dl_tensor, 4); },
      // Onto a neighbour, exactly and nearly.
      [](od_tensor*& t) { move_by(t->dl_tensor, 128); },
      [](od_tensor*& t) { move_by(t->dl_tensor, 124); },
      [](od_tensor*& t) { move_by(t->dl_tensor, 108); },
  };
  for (size_t change = 0; change < changes.size(); ++change) {
    for (size_t which = 0; which < 3; ++which) {
      CAPTURE(change);
      CAPTURE(which);
      const auto outcome = [&](const od::Prepared& op) {
        Operands operands;
        changes[change](operands.pointers[which]);
        return operands.run(op);
      };
      const std::string cold = outcome(od::Prepared("core.add"));
      for (const Change earlier : changes) {
        const od::Prepared warm("core.add");
        Operands first;
        earlier(first.pointers[which]);
        (void)first.run(warm);
        CHECK(outcome(warm) == cold);
      }
    }
  }
}

TEST_CASE("a repeated call skips the shape rule, but not a kernel's own test") {
  const od::Prepared op(define(
      twice_schema().shapes<counted_rule>().kernel<fast, supports_fast>(kDLCPU).cpu<twice_cpu>()));
  const od::Tensor x = tensor_of(Numbers{3}), y = tensor_of(Numbers{0});
  const od::Tensor longer = tensor_of(Numbers{1, 2}), twice_longer = tensor_of(Numbers{0, 0});
  for (int round = 0; round < 3; ++round) {
    op.run_into({x}, {y});
    op.run_into({longer}, {twice_longer});
  }
  CHECK(rules == 2);
  CHECK(read<int32_t>(y) == Numbers{6});
  is_fast_allowed = true;
  op.run_into({x}, {y});
  CHECK(read<int32_t>(y) == Numbers{-1});
}

TEST_CASE("a shape that follows from an input's elements is checked on every call") {
  const od::Prepared crop("image.crop");
  const od::Tensor image = tensor_of(Bytes(16), kU8, {4, 4});
  const od::Tensor out = tensor_of(Bytes(4), kU8, {2, 2});
  const od::Tensor box = tensor_of(Numbers{0, 0, 2, 2});
  const std::array inputs{image.get(), box.get()};
  auto* output = const_cast<od_tensor*>(out.get());
  const auto run = [&] { return od_run(crop.get(), inputs.data(), 2, &output, 1, nullptr); };
  CHECK(run() == OD_OK);
  box.data<int32_t>()[2] = 3;
  CHECK(run() != OD_OK);
}

}  // namespace test
