// The runtime's descriptive structs as tuples, in the order of the fields of opdock._descriptions.
#pragma once

#include "support.hpp"

namespace od::py {

nb::object describe(const od_plugin_info& plugin);
nb::object describe(const od_op_desc& op);
nb::object describe(const od_explanation& explanation);
nb::object describe(const od_graph_plan& plan);

}  // namespace od::py
