// Calls an operator's Python functions, and reports what they raise.
#pragma once

#include <span>

#include "python/callback.hpp"
#include "python/cpython.hpp"

namespace od::python {

// The call's attributes as a dict.
Object keywords_of(const od_call& call);
// Adds the seed of a sample, or with OD_NO_SAMPLE a list of them all.
void set_seed(const Object& keywords, const od_call& call, int64_t sample);
// The same for the variable attributes. One without a value is None.
void set_variables(const Object& keywords, const od_call& call, int64_t sample);

// Calls `function` with the inputs, which it takes. One that is null was left out: if another
// follows, its item of `defaults` stands for it, or without those None.
Object call_with(PyObject* function, std::span<Object> inputs, PyObject* defaults,
                 const Object& keywords);

// Reports the C++ exception that is being handled to the call. With the GIL, if it is Raised.
od_status report_failure(const od_call& call, int64_t sample) noexcept;

// Runs body(sample) with the GIL. What it throws is reported for the sample that it left there.
template <class Body>
od_status with_python(const od_call& call, const Body& body) noexcept {
  int64_t sample = OD_NO_SAMPLE;
  try {
    const WithGil gil;
    try {
      body(sample);
      return OD_OK;
    } catch (const Raised&) {
      return report_failure(call, sample);
    }
  } catch (...) {
    return report_failure(call, sample);
  }
}

}  // namespace od::python
