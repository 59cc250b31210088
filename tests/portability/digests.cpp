// Prints a digest of each operator's results on seeded cases, to compare two machines or drivers
// by. Usage: digests DEVICE [IMAGE_FILE ...]
#include <fstream>
#include <iostream>
#include <iterator>

#include "cases/derive.hpp"
#include "cases/elements.hpp"
#include "check/reshape.hpp"

namespace od::cli {
namespace {

// FNV-1a, of the shapes and the bytes.
std::string digest_of(const Operator& op, const std::string& attrs, DLDevice device,
                      const std::vector<Tensor>& inputs) try {
  const Prepared prepared(op, attrs, &device);
  std::vector<const od_tensor*> given(inputs.size());
  std::ranges::transform(inputs, given.begin(), [](const Tensor& input) { return input.get(); });
  std::vector<od_tensor*> made(Items(op.desc().outputs).size());
  od_random_key key{};
  key.size = sizeof key;
  RunOptions options;
  options.key = &key;
  check(od_run(prepared.get(), given.data(), static_cast<int32_t>(given.size()), made.data(),
               static_cast<int32_t>(made.size()), &options));
  uint64_t digest = 0xCBF29CE484222325;
  const auto add = [&](uint64_t value) { digest = (digest ^ value) * 0x100000001B3; };
  for (const Tensor& output : std::vector<Tensor>(made.begin(), made.end())) {
    if (!output) continue;
    const Tensor result = output.to(kCpu);
    for (const int64_t extent : result.shape()) add(extent);
    for (const std::byte byte : std::span(result.data(), result.bytes()))
      add(static_cast<uint64_t>(byte));
  }
  return text(digest);
} catch (const Error& error) {
  if (error.code() == OD_ERROR_DEVICE) throw;
  return "refused";
}

void print_case(const Operator& op, DLDevice device, const Case& spec) try {
  constexpr int64_t kMostElements = 1 << 20;
  if (spec.size() > kMostElements) return;
  Random random(spec.size());
  std::vector<Tensor> inputs;
  for (const InputSpec& input : spec.samples.front()) {
    const bool is_size = has_flag(argument_at(op.desc().inputs, inputs.size()), OD_ARG_HOST);
    const Data data = is_size ? Data::kSmall : Data::kAny;
    inputs.push_back(input.is_given() ? make_elements(input, random, data) : Tensor());
  }
  std::cout << op.desc().name << " " << spec.inputs() << " " << spec.attrs << "\t"
            << digest_of(op, spec.attrs, device, inputs) << "\n";
} catch (const Error& error) {
  // An example's values need not suit a variant's dtype.
  if (error.code() != OD_ERROR_VALUE) throw;
}

// At its own shapes, and with its long axes at an odd length, which leaves each vector loop a tail.
void print_shapes(const Operator& op, DLDevice device, const Case& spec) {
  print_case(op, device, spec);
  Trial longer(spec);
  for (int64_t& extent : longer.samples[0]) extent += extent > 4 ? extent + 67 : 0;
  if (longer.spec().size() != spec.size()) print_case(op, device, longer.spec());
}

void print_operator(const Operator& op, DLDevice device) {
  std::vector<Case> bases;
  for (const od_example_desc* example : Items(op.desc().examples))
    bases.push_back(Case::parse(example->inputs, example->attrs));
  for (const Case& base : bases.empty() ? guesses_for(op.desc()) : bases) {
    print_shapes(op, device, base);
    for (const Variant& variant : variants_of(op.desc(), base))
      print_shapes(op, device, variant.spec);
  }
}

void print_file(const char* path, DLDevice device) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const Tensor data = Tensor::empty({dtype_of<uint8_t>(), {std::ssize(bytes)}});
  std::ranges::copy(bytes, data.data<uint8_t>());
  for (const char* attrs : {"", "mode=gray"}) {
    std::cout << "codec.decode " << path << " " << attrs << "\t"
              << digest_of(Operator("codec.decode"), attrs, device, {data}) << "\n";
  }
}

}  // namespace
}  // namespace od::cli

int main(int count, char** words) try {
  if (count < 2) throw std::runtime_error("the device is missing");
  od::check(od_init());
  od::check(od_set_fallback(OD_FALLBACK_ERROR));
  const DLDevice device = od::find_device(words[1]);
  for (const od::Operator& op : od::operators()) od::cli::print_operator(op, device);
  for (const char* path : std::span(words + 2, words + count)) od::cli::print_file(path, device);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
