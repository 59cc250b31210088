// One node of a model: an operator with that node's attributes.
#pragma once

#include "ort.hpp"

namespace od::ort {

class Node {
 public:
  // As the session is made, and as the model's types are inferred.
  Node(const Operator& op, const OrtKernelInfo* info);
  Node(const Operator& op, const OrtShapeInferContext* context);

  void run(OrtKernelContext* context) const;
  // Gives the outputs their dtypes and ranks, if the inputs' are known.
  void infer(OrtShapeInferContext* context, int64_t usual_extent) const;

 private:
  [[nodiscard]] std::vector<Shape> shapes_for(std::span<const od_tensor* const> inputs,
                                              size_t outputs) const;

  const od_op_desc& desc_;
  detail::Handle<od_prepared, od_prepared_release> prepared_;
};

}  // namespace od::ort
