// c++ -std=c++20 serve.cpp $(opdock config --cflags --libs) -o serve
// serve GRAPH.json DEVICE FILE...: runs a saved graph on the files' bytes, as one batch, and writes
// each output's elements to NAME.bin. A server would hand the tensors to its model instead.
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
  // A processor's graph gives one tensor for each output, with the whole batch in it.
  const auto results = graph.run_batch({od::Batch(files.begin(), files.end())}, options);

  for (size_t at = 0; at < results.size(); ++at) {
    const std::string name = graph.desc().outputs[at]->name;
    const od::Tensor on_host = results[at].to(od::kCpu);
    std::cout << name << ": " << od::shape_text(on_host.shape()) << '\n';
    std::ofstream(name + ".bin", std::ios::binary).write(on_host.data<char>(), on_host.bytes());
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
