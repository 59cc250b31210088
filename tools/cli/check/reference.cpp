#include "check/reference.hpp"

#include "json.hpp"

namespace od::cli {
namespace {

constexpr std::string_view kPlugin = "opdock_reference";

bool is_loaded = false;

Tensor call(const char* op, const Json& request, const Tensors& inputs) {
  const std::string words = dump(request);
  auto value = sized<od_value>();
  value.name = "request";
  value.type = OD_VALUE_STRING;
  value.text = words.c_str();
  return run_once(Operator(text(kPlugin, ".", op)), {&value}, kCpu, inputs).front();
}

std::string short_name(std::string_view name) { return text(name.substr(name.rfind('.') + 1)); }

Json json_of(const od_value& value) {
  switch (value.type) {
    case OD_VALUE_BOOL: return value.integer != 0;
    case OD_VALUE_INT: return value.integer;
    case OD_VALUE_FLOAT: return {{"float", text(value.real)}};
    case OD_VALUE_STRING: return value.text;
    case OD_VALUE_DTYPE: return name_of(value.dtype);
    case OD_VALUE_INTS: return std::vector(value.integers, value.integers + value.count);
    case OD_VALUE_FLOATS: return std::vector(value.reals, value.reals + value.count);
    default: return nullptr;
  }
}

}  // namespace

void load_reference(const std::string& file) {
  const std::string helper = text(od_directory(OD_DIRECTORY_PLUGINS), "/", kPlugin, ".py");
  try {
    check(od_plugin_load(helper.c_str(), nullptr));
    (void)call("load", {{"file", std::vector<uint8_t>(file.begin(), file.end())}}, {});
  } catch (const Error& error) {
    fail(OD_ERROR_IO, "cannot run the reference ", file, ": ", error.what());
  }
  is_loaded = true;
}

bool is_reference_plugin(std::string_view name) { return name == kPlugin; }

bool wants_reference(const od_op_desc& op) {
  if (!is_loaded || (op.flags & OD_OP_RANDOM) != 0) return false;
  const bool is_backward = std::ranges::any_of(operators(), [&](const Operator& other) {
    return other.desc().backward != nullptr && std::string_view(other.desc().backward) == op.name;
  });
  return !is_backward || *call("has", {{"name", short_name(op.name)}}, {}).data<bool>();
}

Tensors widened(const Tensors& tensors) {
  Tensors all(tensors.size());
  for (size_t index = 0; index < all.size(); ++index) {
    if (!tensors[index]) continue;
    Shape shape(tensors[index]);
    if (is_floating(shape.dtype))
      shape.dtype = dtype_of(shape.dtype.code == kDLComplex ? OD_COMPLEX128 : OD_FLOAT64);
    all[index] = Tensor::empty(shape);
    const Parts from(tensors[index]), to(all[index]);
    for (int64_t at = 0; at < from.count; ++at) to.set(at, from[at]);
  }
  return all;
}

Tensors run_reference(const Subject& subject, const Tensors& inputs) {
  Json request{{"name", short_name(subject.desc().name)}, {"attributes", Json::object()}};
  for (const od_value* value : Items(subject.attrs()))
    request["attributes"][value->name] = json_of(*value);
  request["given"] = Json::array();
  Tensors given;
  for (const Tensor& input : inputs) {
    request["given"].push_back(static_cast<bool>(input));
    if (input) given.push_back(input);
  }
  Tensors results(Items(subject.desc().outputs).size());
  for (size_t index = 0; index < results.size(); ++index) {
    request["output"] = index;
    results[index] = call("run", request, given);
  }
  return results;
}

}  // namespace od::cli
