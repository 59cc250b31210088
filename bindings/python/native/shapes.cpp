#include "shapes.hpp"

#include "errors.hpp"

namespace od::py {

Shape shape_from(nb::handle spec) {
  const std::string_view name = text_of(spec[1]);
  const std::optional<DLDataType> type = parse_dtype(name);
  if (!type)
    fail(OD_ERROR_TYPE, "unknown dtype '", name, "'; expected ",
         names_of((OD_OTHER_DTYPE - 1) | kFloat8Dtypes));
  Shape shape(*type, {});
  for (const nb::handle extent : spec[0]) shape.push_back(nb::cast<int64_t>(extent));
  return shape;
}

nb::list infer(od_prepared* prepared, const nb::list& inputs, int64_t batch_size,
               int32_t num_outputs) {
  std::vector<Shape> given(inputs.size());
  std::vector<od_tensor> hollow(given.size());
  std::vector<const od_tensor*> tensors(given.size());
  for (size_t at = 0; at < given.size(); ++at) {
    if (inputs[at].is_none()) continue;
    // One object stands for an input that all samples share.
    if (at > 0 && inputs[at].is(inputs[at - 1])) {
      tensors[at] = tensors[at - 1];
      continue;
    }
    Shape& shape = given[at] = shape_from(inputs[at]);
    hollow[at].version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    hollow[at].dl_tensor = {nullptr, kCpu, shape.ndim, shape.dtype, shape.dims, nullptr, 0};
    tensors[at] = &hollow[at];
  }
  std::vector<Shape> shapes(num_outputs * batch_size);
  std::vector<od_shape*> results(shapes.size());
  std::ranges::transform(shapes, results.begin(), [](Shape& shape) { return &shape; });
  const od_status status = without_gil([&] {
    return od_infer(prepared, batch_size, tensors.data(),
                    static_cast<int32_t>(std::ssize(tensors) / batch_size), results.data(),
                    num_outputs);
  });
  check_status(status, batch_size > 1);
  nb::list all;
  for (const Shape& shape : shapes) {
    all.append(shape.known() ? nb::object(nb::make_tuple(tuple_of(shape.extents()),
                                                         string_of(name_of(shape.dtype))))
                             : nb::none());
  }
  return all;
}

}  // namespace od::py
