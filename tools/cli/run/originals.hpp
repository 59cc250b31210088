// Keeps a result from replacing an input that holds more than was read of it.
#pragma once

#include "files/output_files.hpp"
#include "run/load.hpp"

namespace od::cli {

// Throws if an output would replace an input image whose depth, alpha or frames were lost in
// decoding.
void protect_originals(const std::vector<std::string>& inputs, const Program& program,
                       const Reader& reader, std::span<const OutputFile> outputs);

}  // namespace od::cli
