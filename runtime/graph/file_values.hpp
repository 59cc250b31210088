// The attributes and the constants of a graph's file.
#pragma once

#include "graph/constant.hpp"
#include "graph/json_text.hpp"
#include "registry/attrs.hpp"

namespace od::rt {

// Of a node that was saved with that version of the operator. `object` may be null.
Attrs read_attributes(const od_op_desc& op, uint32_t version, const Json* object);

std::shared_ptr<const Constant> read_constant(const Fields& fields);

}  // namespace od::rt
