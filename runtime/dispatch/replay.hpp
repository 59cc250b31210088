// The short way for a call that repeats an earlier one: it runs the plan that was made for that.
#pragma once

#include "dispatch/prepared.hpp"

namespace od::rt {

// Runs one sample and returns true, or returns false with nothing done.
bool replay(Prepared& prepared, const CachedPlan& plan, std::span<const od_tensor* const> inputs,
            std::span<od_tensor* const> outputs, const od_stream* stream);

}  // namespace od::rt
