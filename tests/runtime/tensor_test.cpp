#include "support/ops.hpp"

namespace test {

TEST_CASE("import and export share memory in both forms, and the deleter runs once, last") {
  Numbers memory{0, 1, 2, 3, 4, 5, 6, 7};
  for (const bool legacy : {false, true}) {
    Counted foreign(tensor_of(Numbers{0, 0, 0}));
    DLTensor& layout = legacy ? foreign.legacy()->dl_tensor : foreign.get()->dl_tensor;
    layout.data = memory.data();
    layout.strides = nullptr;
    layout.byte_offset = 8;
    od::Tensor ours =
        legacy ? od::Tensor::import(foreign.legacy()) : od::Tensor::import(foreign.get());
    CHECK(read<int32_t>(ours) == Numbers{2, 3, 4});

    od_tensor* current = ours.export_to();
    DLManagedTensor* old = nullptr;
    od::check(od_tensor_export_legacy(ours.get(), nullptr, &old));
    for (const DLTensor* exported : {&current->dl_tensor, &old->dl_tensor}) {
      CHECK(exported->data == &memory[2]);
      CHECK(exported->byte_offset == 0);
      CHECK(exported->strides[0] == 1);
    }
    ours = {};
    current->deleter(current);
    CHECK(foreign.ended() == 0);
    old->deleter(old);
    CHECK(foreign.ended() == 1);
  }
}

TEST_CASE("a tensor that cannot be imported is named, and its deleter still runs once") {
  const od::Tensor model = tensor_of(Bytes(24), kI32, {2, 3});
  const auto refused = [&](od_status code, const char* cause, void (*spoil)(od_tensor&)) {
    Counted foreign(model);
    spoil(*foreign.get());
    CHECK_FAILS(code, cause, od::Tensor::import(foreign.get()));
    CHECK(foreign.ended() == 1);
  };
  refused(OD_ERROR_VERSION, "is of DLPack 2.0", [](od_tensor& t) {
    t.version = {2, 0};
    std::memset(&t.dl_tensor, 0xFF, sizeof(t.dl_tensor));
  });
  refused(OD_ERROR_VALUE, "rank outside 0 to 16", [](od_tensor& t) { t.dl_tensor.ndim = 17; });
  refused(OD_ERROR_VALUE, "rank outside 0 to 16", [](od_tensor& t) { t.dl_tensor.ndim = -1; });
  refused(OD_ERROR_VALUE, "NULL shape", [](od_tensor& t) { t.dl_tensor.shape = nullptr; });
  refused(OD_ERROR_VALUE, "data is NULL", [](od_tensor& t) { t.dl_tensor.data = nullptr; });
  refused(OD_ERROR_VALUE, "negative extent", [](od_tensor& t) { t.dl_tensor.shape[0] = -2; });
  refused(OD_ERROR_VALUE, "overflows", [](od_tensor& t) { t.dl_tensor.shape[0] = INT64_MAX; });
  refused(OD_ERROR_VALUE, "strides that overflow",
          [](od_tensor& t) { t.dl_tensor.strides[0] = INT64_MIN; });
  refused(OD_ERROR_VALUE, "not whole bytes", [](od_tensor& t) { t.dl_tensor.dtype.bits = 4; });
  refused(OD_ERROR_DEVICE, "no backend for DLPack device type 8",
          [](od_tensor& t) { t.dl_tensor.device.device_type = kDLMetal; });
}

TEST_CASE("an offset that wraps leads to the elements before the address") {
  Numbers numbers{1, 2, 3};
  Lent lent(&numbers[2], kI32, {2});
  lent->byte_offset = 0 - 2 * sizeof(int32_t);
  CHECK(read<int32_t>(od::Tensor::import(lent.get())) == Numbers{1, 2});
}

TEST_CASE("a read-only tensor is never written, and never exported as if it could be") {
  Numbers memory{1, 2};
  Lent lent(memory.data(), kI32, {2});
  lent.get()->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  const od::Tensor ours = od::Tensor::import(lent.get());
  CHECK(read<int32_t>(twice()(ours)) == Numbers{2, 4});
  CHECK_FAILS(OD_ERROR_VALUE, "output 'y' is read-only",
              twice().run_into({tensor_of(memory)}, {ours}));
  CHECK_FAILS(OD_ERROR_VALUE, "is read-only",
              od::check(od_tensor_copy(lent.get(), ours.get(), nullptr)));
  DLManagedTensor* old = nullptr;
  CHECK_FAILS(OD_ERROR_UNSUPPORTED, "cannot say",
              od::check(od_tensor_export_legacy(ours.get(), nullptr, &old)));
  CHECK((od::Tensor(ours.export_to()).get()->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0);
  CHECK(memory == Numbers{1, 2});
}

TEST_CASE("rank 0, empty and huge tensors") {
  int32_t scalar = 7;
  CHECK(read<int32_t>(twice()(Lent(&scalar, kI32, {}))) == Numbers{14});
  CHECK(shape_of(twice()(Lent(nullptr, kI32, {3, 0}))) == Ints{3, 0});
  CHECK_FAILS(OD_ERROR_VALUE, "too large", od::Tensor::empty({kI32, {1LL << 40, 1LL << 40}}));
  CHECK_FAILS(OD_ERROR_MEMORY, "out of memory on cpu", od::Tensor::empty({kU8, {1LL << 60}}));
  CHECK_FAILS(OD_ERROR_VALUE, "not one of opdock's",
              od::check(od_tensor_share(Lent(&scalar, kI32, {}).get(),
                                        std::array<od_tensor*, 1>().data())));
}

DEVICE_TEST("copies take any layouts, to, from and within a device and the host") {
  Random random(13);
  for (int round = 0; round < 240; ++round) {
    const DLDataType dtype = std::array{kU8, kI32, DLDataType{kDLUInt, 8, 3}}.at(round / 4 % 3);
    const Ints shape{draw(random, 0, 5), draw(random, 1, 80),
                     draw(random, 1, round % 7 == 0 ? 90 : 4)};
    const Strided from(random, round % 2 == 0 ? device : od::kCpu, dtype,
                       Layout::random(random, shape, 1, true));
    const Strided to(random, round % 4 < 2 ? device : od::kCpu, dtype,
                     Layout::random(random, shape, 1, false));
    od::check(od_tensor_copy(od::View(to).get(), od::View(from).get(), nullptr));
    REQUIRE_MESSAGE(to.holds(from.elements()), "round ", round);
  }
}

DEVICE_TEST("a large tensor goes to the device and back in pieces") {
  Random random(14);
  const Bytes bytes = random_bytes(random, (int64_t{20} << 20) + 3);
  CHECK(read_bytes(tensor_of(bytes, device)) == bytes);
}

DEVICE_TEST("a copy between overlapping tensors is right") {
  const od::Tensor x = tensor_of(Numbers{0, 1, 2, 3}, device);
  od::check(
      od_tensor_copy(x.get(), Lent(x.data<int32_t>() + 3, kI32, {4}, {-1}, device).get(), nullptr));
  CHECK(read<int32_t>(x) == Numbers{3, 2, 1, 0});
  CHECK_FAILS(OD_ERROR_VALUE, "cannot copy int32 1 to int32 4",
              od::check(od_tensor_copy(x.get(), tensor_of(Numbers{1}).get(), nullptr)));
}

TEST_CASE("a tensor goes from one device to the other") {
  const od::Tensor moved = twice()(tensor_of(Numbers{1, 2}, kMock0)).to(kMock1);
  CHECK(mock::control().owner(moved.data()) == 1);
  CHECK(read<int32_t>(moved) == Numbers{2, 4});
}

TEST_CASE("NULL arguments are errors, and NULL handles may be released") {
  od_op* op = nullptr;
  CHECK_FAILS(OD_ERROR_VALUE, "argument 'name' is NULL", od::check(od_op_find(nullptr, &op)));
  CHECK_FAILS(OD_ERROR_VALUE, "argument 'prepared' is NULL",
              od::check(od_run(nullptr, nullptr, 0, nullptr, 0, nullptr)));
  CHECK_FAILS(OD_ERROR_VALUE, "argument 'inputs' is NULL",
              od::check(od_run(twice().get(), nullptr, 1, nullptr, 1, nullptr)));
  od_tensor_release(nullptr);
  od_prepared_release(nullptr);
  od_op_release(nullptr);
  od_plugin_unload(nullptr);
  od_explanation_release(nullptr);
  od_clear_error();
  CHECK(od_last_error() == nullptr);
}

}  // namespace test
