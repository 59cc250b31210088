#include "errors.hpp"

#include "python/extension.hpp"

namespace od::py {
namespace {

constinit Lazy make_error("opdock._errors", "make_error");
constinit Lazy add_note("opdock._errors", "add_note");
constinit Lazy first_line("opdock._errors", "first_line");
constinit Lazy warn("opdock._errors", "warn");

// A stack without a lock, which a fork could leave held.
struct Message {
  std::string text;
  Message* next;
};
std::atomic<Message*> messages{nullptr};

void keep_message(void* /*data*/, int32_t level, const char* text) noexcept {
  if (level != OD_LOG_WARNING) return;
  try {
    auto* message = new Message{text, messages.load()};
    while (!messages.compare_exchange_weak(message->next, message)) {
    }
    has_log = true;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the warning is lost
  }
}

void set_exception(nb::handle exception) {
  PyErr_Restore(Py_NewRef(Py_TYPE(exception.ptr())), Py_NewRef(exception.ptr()),
                PyException_GetTraceback(exception.ptr()));
}

// Python code may call the runtime, so the error is copied and cleared before any runs.
nb::object take_last_error(Note note) {
  std::vector<Error> causes;
  nb::object raised;
  for (const od_error* error = od_last_error(); error != nullptr; error = error->next) {
    const bool is_pythons = error->payload_type != nullptr &&
                            std::string_view(error->payload_type) == python::kExceptionPayload;
    if (is_pythons && causes.empty()) raised = nb::borrow(static_cast<PyObject*>(error->payload));
    causes.emplace_back(error->code, error->message, error->sample);
  }
  od_clear_error();
  if (causes.empty()) causes.emplace_back(OD_ERROR_FAILED, "failed, and gave no reason");
  if (raised.is_valid()) {
    const Error& cause = causes.front();
    if (note == Note::kOrigin) add_note(raised, string_of(cause.what()));
    if (note == Note::kSample && cause.sample() != OD_NO_SAMPLE) {
      add_note(raised, string_of(text("raised for sample ", cause.sample(), " of the batch")));
    }
    return raised;
  }
  nb::list all;
  for (const Error& cause : causes) {
    all.append(nb::make_tuple(cause.code(), string_of(cause.what()), cause.sample()));
  }
  return make_error(all);
}

}  // namespace

std::atomic<bool> has_log{false};

void raise_last_error(Note note) {
  const nb::object exception = take_last_error(note);
  if (has_log) warn_of_log();
  set_exception(exception);
  nb::raise_python_error();
}

void set_current_error() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      const nb::tuple cause = nb::make_tuple(error.code(), string_of(error.what()), error.sample());
      const nb::object exception = make_error(nb::make_tuple(cause));
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    }
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_TypeError, error.what());  // as nanobind's failed casts are
  } catch (...) {
    while (true) pause();  // see parking.hpp
  }
}

void explain(const nb::python_error& error, od_status code, std::string_view predicate) {
  // NOLINTNEXTLINE(bugprone-exception-copy-constructor-throws): nanobind's own exception
  if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw error;
  fail(code, predicate, " (", text_of(first_line(error.value())), ")");
}

void capture_log() { od_set_log(keep_message, nullptr); }

void warn_of_log() {
  has_log = false;
  std::vector<std::string> newest_first;
  for (Message* next = messages.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Message> message(std::exchange(next, next->next));
    newest_first.push_back(std::move(message->text));
  }
  for (; !newest_first.empty(); newest_first.pop_back()) warn(string_of(newest_first.back()));
}

}  // namespace od::py
