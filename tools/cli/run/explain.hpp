// The lines that --explain prints.
#pragma once

#include "run/chain.hpp"

namespace od::cli {

std::string explain_step(const Step& step, std::string_view file, const od_explanation& account,
                         std::span<const Tensor> outputs);

std::string explain_transfer(std::string_view what, View tensor, DLDevice to);

}  // namespace od::cli
