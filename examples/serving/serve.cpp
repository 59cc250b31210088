// c++ -std=c++20 serve.cpp $(opdock config --cflags --libs) -o serve
// serve GRAPH.json DEVICE FILE...: runs a saved graph on the files' bytes, as one batch, and writes
// each output's elements to NAME.bin, sample after sample. A server would hand the tensors to its
// model instead.
#include <fstream>
#include <iostream>
#include <iterator>
#include <opdock/graph.hpp>

namespace {

od::Tensor read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) od::fail(OD_ERROR_IO, "cannot read ", path);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  od::Tensor tensor = od::Tensor::empty({od::dtype_of<uint8_t>(), {std::ssize(bytes)}});
  bytes.copy(tensor.data<char>(), bytes.size());
  return tensor;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) return 2;
  const od::Graph graph = od::Graph::load(argv[1]);
  const DLDevice device = od::find_device(argv[2]);
  std::vector<od::Tensor> files;
  for (const char* path : std::span(argv + 3, argv + argc)) files.push_back(read_file(path));

  od::GraphOptions options;
  options.device = &device;
  const auto results = graph.run_batch({od::Batch(files.begin(), files.end())}, options);

  auto result = results.begin();
  for (const od_arg_desc* output : od::Items(graph.desc().outputs)) {
    std::ofstream file(std::string(output->name) + ".bin", std::ios::binary);
    // A processor's output is one tensor with the whole batch. A transform's is one for each file.
    const size_t count = (output->flags & OD_ARG_PER_BATCH) != 0 ? 1 : files.size();
    for (size_t sample = 0; sample < count; ++sample) {
      const od::Tensor on_host = result++->to(od::kCpu);
      std::cout << output->name << ": " << od::shape_text(on_host.shape()) << '\n';
      file.write(on_host.data<char>(), on_host.bytes());
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
