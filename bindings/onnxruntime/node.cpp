#include "node.hpp"

#include <atomic>
#include <charconv>
#include <deque>

namespace od::ort {
namespace {

// ONNX keeps 0.1 as a float32. This gives the double 0.1, which a plain call would have.
double as_written(float single) {
  std::array<char, 32> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), single).ptr;
  double number = single;
  std::from_chars(digits.data(), end, number);
  return number;
}

// Whatever type the node gives it. The runtime says if that is the wrong one.
struct Attribute {
  int32_t type = OD_VALUE_NONE;
  std::vector<int64_t> integers;
  std::vector<float> singles;
  std::vector<char> letters;
  std::vector<double> reals;

  od_value value_for(const od_attr_desc& desc) {
    auto value = sized<od_value>();
    value.name = desc.name;
    value.type = type == OD_VALUE_INT && desc.type == OD_VALUE_BOOL ? OD_VALUE_BOOL : type;
    std::ranges::transform(singles, std::back_inserter(reals), as_written);
    letters.push_back('\0');
    value.integer = integers.empty() ? 0 : integers[0];
    value.real = reals.empty() ? 0 : reals[0];
    value.text = letters.data();
    value.integers = integers.data();
    value.reals = reals.data();
    value.count = std::ssize(integers) + std::ssize(reals);
    return value;
  }
};

Attribute read(const OrtKernelInfo* info, const char* name) {
  Attribute found;
  bool is_empty = false;
  const auto as_list = [&](const auto& get, auto& items) {
    size_t count = 0;
    if (!succeeds(get(info, name, nullptr, &count))) return false;
    items.resize(count);
    is_empty = count == 0;
    return count > 0 && succeeds(get(info, name, items.data(), &count));
  };
  if (int64_t integer = 0; succeeds(api->KernelInfoGetAttribute_int64(info, name, &integer))) {
    found.type = OD_VALUE_INT;
    found.integers = {integer};
  } else if (float real = 0; succeeds(api->KernelInfoGetAttribute_float(info, name, &real))) {
    found.type = OD_VALUE_FLOAT;
    found.singles = {real};
  } else if (as_list(api->KernelInfoGetAttribute_string, found.letters)) {
    found.type = OD_VALUE_STRING;
  } else if (as_list(api->KernelInfoGetAttributeArray_int64, found.integers)) {
    found.type = OD_VALUE_INTS;
  } else if (as_list(api->KernelInfoGetAttributeArray_float, found.singles)) {
    found.type = OD_VALUE_FLOATS;
  } else if (is_empty) {
    // ONNX Runtime reads an attribute of any other type as an empty list.
    fail(OD_ERROR_TYPE, "attribute '", name,
         "' is no number, string or list of numbers; leave out one that is empty");
  }
  return found;
}

Attribute read(const OrtShapeInferContext* context, const char* name) {
  Attribute found;
  const OrtOpAttr* attribute = nullptr;
  if (!succeeds(api->ShapeInferContext_GetAttribute(context, name, &attribute))) return found;
  OrtOpAttrType type{};
  need(api->OpAttr_GetType(attribute, &type));
  const auto take = [&]<class Item>(int32_t own, std::vector<Item>& items) {
    size_t bytes = 0;
    (void)succeeds(api->ReadOpAttr(attribute, type, nullptr, 0, &bytes));
    items.resize(bytes / sizeof(Item));
    if (bytes > 0) need(api->ReadOpAttr(attribute, type, items.data(), bytes, &bytes));
    found.type = own;
  };
  if (type == ORT_OP_ATTR_INT) take(OD_VALUE_INT, found.integers);
  if (type == ORT_OP_ATTR_INTS) take(OD_VALUE_INTS, found.integers);
  if (type == ORT_OP_ATTR_FLOAT) take(OD_VALUE_FLOAT, found.singles);
  if (type == ORT_OP_ATTR_FLOATS) take(OD_VALUE_FLOATS, found.singles);
  if (type == ORT_OP_ATTR_STRING) take(OD_VALUE_STRING, found.letters);
  return found;
}

template <class Source>
od_prepared* prepare(const Operator& op, const Source* source) {
  std::deque<Attribute> found;
  std::deque<od_value> values;
  std::vector<const od_value*> list;
  for (const od_attr_desc* desc : Items(op.desc().attrs))
    list.push_back(
        &values.emplace_back(found.emplace_back(read(source, desc->name)).value_for(*desc)));
  return detail::receive<od_prepared>(od_prepare_values, op.get(), list.data(),
                                      static_cast<int32_t>(list.size()), nullptr);
}

bool has_length(const od_op_desc& op, size_t output) {
  return output < Items(op.outputs).size() && op.outputs[output]->length != nullptr;
}

void set_output(OrtShapeInferContext* context, size_t index, const Shape& shape) {
  OrtTensorTypeAndShapeInfo* made = nullptr;
  need(api->CreateTensorTypeAndShapeInfo(&made));
  const Owned<OrtTensorTypeAndShapeInfo> info(made, api->ReleaseTensorTypeAndShapeInfo);
  need(api->SetTensorElementType(made, element_type_of(bit_of(shape.dtype))));
  // Without a name, -1 would be taken for the extent. With one name, two would be taken as equal.
  static std::atomic<int64_t> named = 0;
  std::vector<std::string> names;
  for (const int64_t extent : shape.extents())
    names.push_back(extent < 0 ? "opdock_" + std::to_string(named++) : "");
  std::vector<const char*> list(names.size());
  std::ranges::transform(names, list.begin(), [](const std::string& name) { return name.c_str(); });
  need(api->SetDimensions(made, shape.dims, shape.ndim));
  need(api->SetSymbolicDimensions(made, list.data(), list.size()));
  need(api->ShapeInferContext_SetOutputTypeShape(context, index, made));
}

}  // namespace

Node::Node(const Operator& op, const OrtKernelInfo* info)
    : desc_(op.desc()), prepared_(prepare(op, info)) {}

Node::Node(const Operator& op, const OrtShapeInferContext* context)
    : desc_(op.desc()), prepared_(prepare(op, context)) {}

std::vector<Shape> Node::shapes_for(std::span<const od_tensor* const> inputs,
                                    size_t outputs) const {
  std::vector<Shape> shapes(outputs);
  std::vector<od_shape*> list(outputs);
  std::ranges::transform(shapes, list.begin(), [](Shape& shape) { return &shape; });
  check(od_infer(prepared_.get(), 1, inputs.data(), static_cast<int32_t>(inputs.size()),
                 list.data(), static_cast<int32_t>(outputs)));
  return shapes;
}

// An output whose shape only the kernel knows is copied.
void Node::run(OrtKernelContext* context) const {
  size_t input_count = 0, output_count = 0;
  need(api->KernelContext_GetInputCount(context, &input_count));
  need(api->KernelContext_GetOutputCount(context, &output_count));
  std::deque<Lent> lent;
  std::vector<const od_tensor*> inputs(input_count);
  for (size_t at = 0; at < input_count; ++at) {
    const OrtValue* value = nullptr;
    need(api->KernelContext_GetInput(context, at, &value));
    if (value != nullptr) inputs[at] = lent.emplace_back(value).get();
  }
  const auto output_of = [&](size_t at, Dims dims) -> od_tensor* {
    OrtValue* value = nullptr;
    need(api->KernelContext_GetOutput(context, at, dims.data(), dims.size(), &value));
    return value != nullptr ? lent.emplace_back(value).get() : nullptr;
  };
  const std::vector<Shape> shapes = shapes_for(inputs, output_count);
  std::vector<od_tensor*> given(output_count);
  for (size_t at = 0; at < output_count; ++at) {
    if (shapes[at].known() && !has_length(desc_, at))
      given[at] = output_of(at, shapes[at].extents());
  }
  std::vector<od_tensor*> outputs = given;
  check(od_run(prepared_.get(), inputs.data(), static_cast<int32_t>(input_count), outputs.data(),
               static_cast<int32_t>(output_count), nullptr));
  std::vector<Tensor> made(output_count);
  for (size_t at = 0; at < output_count; ++at) {
    if (given[at] == nullptr) made[at] = Tensor(outputs[at]);
  }
  for (size_t at = 0; at < output_count; ++at) {
    const od_tensor* target = made[at] ? output_of(at, made[at].shape()) : nullptr;
    if (target != nullptr) check(od_tensor_copy(target, made[at].get(), nullptr));
  }
}

// An extent that is not known yet stands as a usual one, and then none of the outputs' is known.
// ONNX Runtime takes a type without a rank for a scalar, so such an output is left to the model.
void Node::infer(OrtShapeInferContext* context, int64_t usual_extent) const {
  size_t count = 0;
  need(api->ShapeInferContext_GetInputCount(context, &count));
  std::deque<Lent> lent;
  std::vector<const od_tensor*> inputs(count);
  bool is_static = true;
  for (size_t at = 0; at < count; ++at) {
    OrtTensorTypeAndShapeInfo* info = nullptr;
    ONNXTensorElementDataType type{};
    if (succeeds(api->ShapeInferContext_GetInputTypeShape(context, at, &info)) && info != nullptr)
      need(api->GetTensorElementType(info, &type));
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED) continue;
    if (!api->TensorTypeAndShape_HasShape(info)) return;
    Shape shape = shape_of(info);
    for (int64_t& extent : std::span(shape.dims, shape.ndim)) {
      is_static = is_static && extent >= 0;
      if (extent < 0) extent = usual_extent;
    }
    inputs[at] = lent.emplace_back(shape, nullptr).get();
  }
  std::vector<Shape> shapes = shapes_for(inputs, Items(desc_.outputs).size());
  for (size_t at = 0; at < shapes.size(); ++at) {
    Shape& shape = shapes[at];
    if (!shape.known()) continue;
    if (!is_static || has_length(desc_, at)) std::fill_n(shape.dims, shape.ndim, -1);
    set_output(context, at, shape);
  }
}

}  // namespace od::ort
