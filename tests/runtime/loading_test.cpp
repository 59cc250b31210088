#include <fstream>
#include <thread>

#include "support/files.hpp"
#include "support/ops.hpp"

namespace test {
namespace {

namespace fs = std::filesystem;

std::string all_names() {
  std::string names;
  for (const od::Operator& op : od::operators()) names += od::text(op.desc().name, ' ');
  return names;
}

int32_t answer() { return read<int32_t>(od::Prepared("answer.give")())[0]; }

// As a linker does: a new file under the old name.
void replace(const std::string& path, const std::string& fixture) {
  fs::remove(path);
  fs::copy_file(built(fixture), path);
}

}  // namespace

TEST_CASE("loads of one file are counted, and the last unload removes its names") {
  const TemporaryFolder folder;
  fs::create_symlink(built("answer.so"), folder / "link.so");
  od::Plugin first(built("answer.so"));
  od::Plugin second(folder / "link.so");
  CHECK(first.get() == second.get());
  CHECK(od::text(first.info().name, ' ', first.info().version) == "answer 2.1");
  first.unload();
  CHECK(answer() == 42);
  second.unload();
  CHECK_FAILS(OD_ERROR_NOT_FOUND, "unknown operator 'answer.give'", answer());
  CHECK(!is_mapped(built("answer.so")));
}

TEST_CASE("a plugin that cannot be loaded is named with the cause, and changes nothing") {
  const TemporaryFolder folder;
  const std::string before = all_names();
  std::ofstream(folder / "text.so") << "hello";
  std::ofstream(folder / "empty.so").flush();
  fs::copy_file(built("answer.so"), folder / "foreign.so");
  std::fstream(folder / "foreign.so").seekp(18).put(2);  // ELF's e_machine: SPARC
  const auto refused = [&](const std::string& path, od_status code, const std::string& cause) {
    CHECK_FAILS(code, "cannot load plugin " + path + ": " + cause, od::Plugin(path));
    CHECK(all_names() == before);
  };
  refused(folder / "missing.so", OD_ERROR_NOT_FOUND, "No such file");
  refused(folder / ".", OD_ERROR_IO, "it is not a regular file");
  refused(folder / "text.so", OD_ERROR_PLUGIN, "it is not a shared library");
  refused(folder / "empty.so", OD_ERROR_PLUGIN, "the file is empty");
  refused(folder / "foreign.so", OD_ERROR_PLUGIN, "it was built for another kind of processor");
  refused(built("no_entry.so"), OD_ERROR_PLUGIN, "it is not an opdock plugin");
  refused(built("major_2.so"), OD_ERROR_VERSION,
          "it needs plugin ABI 2.0, and this runtime has 1.");
  refused(built("minor_99.so"), OD_ERROR_VERSION,
          "it needs plugin ABI 1.99, and this runtime has 1.");
  refused(built("malformed.so"), OD_ERROR_PLUGIN, "operator 'answer.not a name' is malformed");
  refused(built("refuses.so"), OD_ERROR_PLUGIN, "no licence key");
  refused(built("mistyped.so"), OD_ERROR_PLUGIN,
          "operator 'scale': a kernel takes attribute 'factor'");
  refused(built("clash.so"), OD_ERROR_PLUGIN,
          od::text("operator 'core.add' is in both ", od::Operator("core.add").plugin().path,
                   " and ", built("clash.so")));
  for (auto bytes = fs::file_size(built("answer.so")) - 1; bytes > 4; bytes = bytes * 2 / 3) {
    replace(folder / "cut.so", "answer.so");
    fs::resize_file(folder / "cut.so", bytes);
    refused(folder / "cut.so", OD_ERROR_PLUGIN, "the file is truncated");
  }
  const od::Plugin good(built("answer.so"));
  CHECK(answer() == 42);
}

TEST_CASE("prepared operators and tensors keep an unloaded plugin's code") {
  Log log;
  od::Plugin plugin(built("answer.so"));
  std::optional<od::Prepared> give(std::in_place, "answer.give");
  plugin.unload();
  od::Tensor kept = (*give)();
  give.reset();
  CHECK(log.take().empty());
  CHECK(read<int32_t>(kept) == Numbers{42});
  kept = {};
  CHECK(log.take() == "freed\nstopped\n");
  CHECK(!is_mapped(built("answer.so")));
}

TEST_CASE("queued work keeps an unloaded plugin's code") {
  const od::Stream stream(kMock0);
  const od::Tensor x = tensor_of<float>({1, 2}, kMock0, stream.get());
  Gate gate(stream.get());
  const od::Tensor y = od::Tensor::empty(od::Shape(x), kMock0, stream.get());
  {
    const od::Plugin plugin(built("late.so"));
    od::Prepared("late.scale").run_into({Lent(x)}, {Lent(y)}, od::RunOptions(stream.get()));
  }
  CHECK(is_mapped(built("late.so")));
  gate.open();
  CHECK(read<float>(y, stream.get()) == std::vector<float>{3, 6});
  mock::control().drain();
  stream.synchronize();
  CHECK(!is_mapped(built("late.so")));
}

TEST_CASE("a changed file runs its new code, or is refused") {
  const TemporaryFolder folder;
  const std::string path = folder / "plugin.so";
  replace(path, "answer.so");
  od::Plugin plugin(path);
  std::optional<od::Operator> pin(std::in_place, "answer.give");
  replace(path, "answer_43.so");
  CHECK_FAILS(OD_ERROR_PLUGIN, "has changed since it was loaded", od::Plugin(path));
  plugin.unload();
  CHECK_FAILS(OD_ERROR_PLUGIN, "its old code is still in memory", od::Plugin(path));
  pin.reset();
  plugin = od::Plugin(path);
  CHECK(answer() == 43);
  CHECK_FAILS(OD_ERROR_PLUGIN, "is in both", od::Plugin(built("answer.so")));
}

TEST_CASE("a library that the system never unmaps is refused once it has changed") {
  const TemporaryFolder folder;
  const std::string path = folder / "plugin.so";
  replace(path, "resident.so");
  od::Plugin(path).unload();
  od::Plugin(path).unload();
  replace(path, "answer_43.so");
  CHECK_FAILS(OD_ERROR_PLUGIN, "its old code is still in memory", od::Plugin(path));
}

TEST_CASE("threads may load, run and unload at once") {
  std::atomic<int> right{0};
  const auto work = [&right] {
    for (int round = 0; round < 100; ++round) {
      const od::Plugin plugin(built("answer.so"));
      right += answer() == 42 ? 1 : 0;
    }
  };
  {
    const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  CHECK(right == 300);
  CHECK(!is_mapped(built("answer.so")));
}

TEST_CASE("a plugin can claim a suffix, and load such files as plugins") {
  const TemporaryFolder folder;
  const auto load = [](void* /*data*/, const char* path, od_plugin* file) -> const char* {
    if (registry().add_op(file, twice_schema().cpu<twice_cpu>().describe(), nullptr) != OD_OK)
      return "no";
    return fs::file_size(path) > 0 ? nullptr : "nothing in it";
  };
  od::check(registry().claim_suffix(door(), ".ops", load, nullptr));
  std::ofstream(folder / "my-file.ops") << "x";
  std::ofstream(folder / "empty.ops").flush();
  od::Plugin plugin(folder / "my-file.ops");
  CHECK(read<int32_t>(od::Prepared("my_file.twice")(tensor_of(Numbers{4}))) == Numbers{8});
  plugin.unload();
  CHECK_FAILS(OD_ERROR_PLUGIN, "nothing in it", od::Plugin(folder / "empty.ops"));
  CHECK(all_names().find("twice") == std::string::npos);
}

TEST_CASE("an unknown operator gets the nearest names") {
  CHECK_FAILS(OD_ERROR_NOT_FOUND, "did you mean 'image.sobel'?", od::Operator("image.sobol"));
  CHECK_FAILS(OD_ERROR_NOT_FOUND, "did you mean 'image.gray'?", od::Operator("grey"));
}

TEST_CASE("an unloaded plugin cannot add operators, though its work is still queued") {
  static od_plugin* loaded = nullptr;
  const auto load = [](void* /*data*/, const char* /*path*/, od_plugin* file) -> const char* {
    loaded = file;
    return registry().add_op(file, twice_schema().kernel<twice_mock>(kDLExtDev).describe(),
                             nullptr) == OD_OK
               ? nullptr
               : "no";
  };
  od::check(registry().claim_suffix(door(), ".queued", load, nullptr));
  const TemporaryFolder folder;
  std::ofstream(folder / "file.queued").flush();
  const od::Stream stream(kMock0);
  const od::Tensor x = tensor_of(Numbers{1}, kMock0, stream.get());
  const od::Tensor y = x.to(kMock0, stream.get());
  Gate gate(stream.get());
  {
    const od::Plugin plugin(folder / "file.queued");
    od::Prepared("file.twice").run_into({Lent(x)}, {Lent(y)}, od::RunOptions(stream.get()));
  }
  od::Op another = twice_schema().flags(OD_OP_UNLISTED).cpu<twice_cpu>();
  CHECK_FAILS(OD_ERROR_PLUGIN, "has been unloaded",
              od::check(registry().add_op(loaded, another.describe(), nullptr)));
  gate.open();
  CHECK(read<int32_t>(y, stream.get()) == Numbers{2});
}

}  // namespace test
