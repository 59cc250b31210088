// Runs a photograph through decode, gray and Sobel on each device.
// Usage: opdock-demo PLUGIN PHOTO FOLDER
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <opdock/opdock.hpp>

namespace {

namespace fs = std::filesystem;

od::Tensor read_file(const fs::path& path) {
  const auto bytes = static_cast<int64_t>(fs::file_size(path));
  od::Tensor data = od::Tensor::empty({od::dtype_of<uint8_t>(), {bytes}});
  if (!std::ifstream(path, std::ios::binary).read(data.data<char>(), bytes)) {
    od::fail(OD_ERROR_IO, "cannot read ", path.native());
  }
  return data;
}

void write_png(const od::Tensor& image, const fs::path& path) {
  const od::Tensor file = od::Prepared("codec.encode")(image);
  if (!std::ofstream(path, std::ios::binary).write(file.data<char>(), file.bytes()).flush()) {
    od::fail(OD_ERROR_IO, "cannot write ", path.native());
  }
  std::cout << "  wrote " << path.native() << '\n';
}

// Prints the median time of a step, from the call until its device has finished.
template <class Step>
od::Tensor timed(const char* name, DLDevice device, const Step& step) {
  const od_stream stream{sizeof(od_stream), device, nullptr, 0};
  od::Tensor result;
  std::array<std::chrono::duration<double, std::milli>, 21> times{};
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    result = step();
    od::check(od_stream_synchronize(&stream));
    time = std::chrono::steady_clock::now() - start;
  }
  std::ranges::sort(times);
  std::cout << "  " << std::left << std::setw(8) << name << std::fixed << std::setprecision(3)
            << times[times.size() / 2].count() << " ms\n";
  return result;
}

od::Tensor find_edges(const od::Tensor& file, const od_device_info& info, const fs::path& folder) {
  const od::Prepared decode("codec.decode");
  const od::Prepared gray("edges.gray");
  const od::Prepared sobel("edges.sobel");
  const DLDevice device = info.device;
  std::cout << info.name << ": " << info.description << '\n';
  od::Tensor photo = timed("decode", od::kCpu, [&] { return decode(file); });
  if (!od::same(device, od::kCpu))
    photo = timed("upload", device, [&] { return photo.to(device); });
  const od::Tensor levels = timed("gray", device, [&] { return gray(photo); });
  od::Tensor edges = timed("sobel", device, [&] { return sobel(levels); }).to(od::kCpu);
  std::string name = info.name;
  std::erase(name, ':');
  write_png(levels.to(od::kCpu), folder / ("gray-" + name + ".png"));
  write_png(edges, folder / ("edges-" + name + ".png"));
  return edges;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) od::fail(OD_ERROR_VALUE, "usage: opdock-demo PLUGIN PHOTO FOLDER");
  const od::Plugin plugin(argv[1]);
  const od::Tensor file = read_file(argv[2]);
  fs::create_directories(argv[3]);
  od::Tensor first;
  for (const od_device_info* info : od::devices()) {
    if (info->unavailable != nullptr) {
      std::cout << info->name << ": skipped, because " << info->unavailable << '\n';
      continue;
    }
    const od::Tensor edges = find_edges(file, *info, argv[3]);
    if (!first) {
      first = edges;
    } else if (std::equal(first.data(), first.data() + first.bytes(), edges.data())) {
      std::cout << "  the same pixels as on the CPU\n";
    } else {
      od::fail(OD_ERROR_FAILED, "the pixels differ from the CPU's");
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
