// The handles behind opdock.Loader and its sources.
#pragma once

#include <opdock/loader.hpp>

#include "support.hpp"

namespace od::py {

void bind_sources(nb::module_& module);
void bind_loaders(nb::module_& module);

}  // namespace od::py
