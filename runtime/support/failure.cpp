#include "support/failure.hpp"

#include <algorithm>
#include <new>
#include <system_error>
#include <utility>

#include "support/per_thread.hpp"

namespace od::rt {
namespace {

constexpr const char* kOutOfMemory = "out of host memory";

// Stands in when there is no memory left to keep the real error.
constexpr od_error kLastResort{sizeof(od_error), kOutOfMemory, nullptr,         OD_NO_SAMPLE,
                               nullptr,          nullptr,      OD_ERROR_MEMORY, 0};

struct Recorded {
  std::vector<Cause> causes;
  std::vector<od_error> chain;
};

thread_local const od_error* current_error = nullptr;

void replace_recorded(Recorded next) noexcept {
  // The old payloads end first: their destructors may call into opdock, and fail.
  Recorded* kept = per_thread<Recorded>();
  while (kept != nullptr && !kept->causes.empty()) {
    current_error = nullptr;
    const Recorded old = std::exchange(*kept, {});
  }
  if (kept == nullptr) return;
  *kept = std::move(next);
  current_error = kept->chain.empty() ? nullptr : kept->chain.data();
}

}  // namespace

Failure Failure::current() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const Error& error) {
    return Failure({{error.code(), error.sample(), error.what()}});
  } catch (const std::bad_alloc&) {
    return Failure({{OD_ERROR_MEMORY, OD_NO_SAMPLE, kOutOfMemory}});
  } catch (const std::system_error& error) {
    const bool is_memory = error.code() == std::errc::not_enough_memory;
    return Failure({{is_memory ? OD_ERROR_MEMORY : OD_ERROR_FAILED, OD_NO_SAMPLE, error.what()}});
  } catch (const std::exception& error) {
    return Failure({{OD_ERROR_FAILED, OD_NO_SAMPLE, error.what()}});
  } catch (...) {
    return Failure({{OD_ERROR_FAILED, OD_NO_SAMPLE, "an unknown exception"}});
  }
}

Failure Failure::about(std::string_view subject, bool name_samples) && {
  std::ranges::stable_sort(causes_, {}, &Cause::sample);
  for (Cause& cause : causes_) {
    const bool named = name_samples && cause.sample != OD_NO_SAMPLE;
    cause.message =
        text(subject, ": ", named ? text("sample ", cause.sample, ": ") : "", cause.message);
  }
  return std::move(*this);
}

od_status record_current_error() noexcept {
  try {
    Recorded next{std::move(Failure::current().causes()), {}};
    next.chain.resize(next.causes.size(), sized<od_error>());
    for (size_t at = 0; at < next.causes.size(); ++at) {
      const Cause& cause = next.causes[at];
      od_error& error = next.chain[at];
      error.message = cause.message.c_str();
      error.next = at + 1 < next.chain.size() ? &next.chain[at + 1] : nullptr;
      error.sample = cause.sample;
      error.payload_type = cause.payload_type.empty() ? nullptr : cause.payload_type.c_str();
      error.payload = cause.payload.get();
      error.code = cause.code;
    }
    const od_status code = next.causes.front().code;
    replace_recorded(std::move(next));
    return code;
  } catch (...) {
    replace_recorded({});
    current_error = &kLastResort;
    return OD_ERROR_MEMORY;
  }
}

const od_error* last_error() noexcept {
  return current_error == &kLastResort || per_thread<Recorded>() != nullptr ? current_error
                                                                            : nullptr;
}

void clear_last_error() noexcept { replace_recorded({}); }

}  // namespace od::rt
