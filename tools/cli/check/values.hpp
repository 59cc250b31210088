// The tests that look at a result's values, in the child. Each throws a Verdict or an od::Error.
#pragma once

#include "check/subject.hpp"

namespace od::cli {

// On that data, a result is no NaN throughout, and is the reference's if there is one. Returns why
// the reference gave no result, or nothing.
std::string test_values(Test test, const Operator& op, DLDevice device, const Case& spec,
                        uint64_t seed);

// The backward operator gives what differences of the forward one, or of its reference, do.
void test_gradient(const Operator& op, DLDevice device, const Case& spec, uint64_t seed);

}  // namespace od::cli
