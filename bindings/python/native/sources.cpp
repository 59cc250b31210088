// Folders, lists of files and Python's iterables as od_sources.
#include <deque>

#include "array.hpp"
#include "errors.hpp"
#include "loaders.hpp"
#include "python/extension.hpp"

namespace od::py {
namespace {

using namespace nb::literals;

constinit Lazy first_line("opdock._errors", "first_line");

template <class Function, class... Args>
Source make_source(Function function, Args... args) {
  od_source* made = nullptr;
  const od_status status = without_gil([&] { return function(args..., &made); });
  Source source(made);
  check_status(status);
  return source;
}

// Each string in `joined` ends with a zero byte. The list ends with null.
std::vector<const char*> split(std::string_view joined) {
  std::vector<const char*> list;
  list.reserve(std::ranges::count(joined, '\0') + 1);
  for (size_t at = 0, end = 0; (end = joined.find('\0', at)) != std::string_view::npos;
       at = end + 1) {
    list.push_back(&joined[at]);
  }
  list.push_back(nullptr);
  return list;
}

std::string_view bytes_of(const nb::bytearray& bytes) { return {bytes.c_str(), bytes.size()}; }

// An empty list asks for the default.
Source list_folder(const nb::bytes& root, const nb::bytearray& extensions,
                   const nb::bytearray& classes, bool has_classes) {
  const std::vector<const char*> endings = split(bytes_of(extensions)),
                                 names = split(bytes_of(classes));
  auto options = sized<od_folder_options>();
  options.extensions = endings.size() > 1 ? endings.data() : nullptr;
  options.classes = names.size() > 1 ? names.data() : nullptr;
  options.flags = has_classes ? 0 : OD_FOLDER_UNLABELLED;
  return make_source(od_source_folder_with, root.c_str(), &options);
}

// `labels` has an int64 for each path, or is None.
Source list_files(const nb::bytearray& paths, nb::handle labels) {
  const std::vector<const char*> list = split(bytes_of(paths));
  Array array;
  if (!labels.is_none()) array.open(labels, Array::Use::kRead);
  return make_source(od_source_files, list.data(),
                     array ? View(array.get()).data<int64_t>() : nullptr, std::ssize(list) - 1);
}

// One pass over an iterable, and what its latest sample lends. Used with the GIL.
class Cursor {
 public:
  // `begin` takes the epoch, and returns an iterator of (path or None, fields).
  void next(nb::handle begin, od_sample& sample) {
    arrays_.clear();
    fields_.clear();
    if (!iterator_.is_valid()) iterator_ = call(begin, nb::int_(sample.epoch));
    item_ = nb::steal(call_or_park(PyIter_Next, iterator_.ptr()));
    if (!item_.is_valid()) {
      if (PyErr_Occurred() != nullptr) nb::raise_python_error();
      return;
    }
    const bool has_path = !item_[0].is_none();
    for (const nb::handle field : item_[1]) {
      try {
        open(field);
      } catch (const Error& error) {
        fail(error.code(), "field ", fields_.size() + (has_path ? 1 : 0), " of sample ",
             sample.index, " ", error.what());
      }
    }
    sample.path = has_path ? PyBytes_AsString(nb::handle(item_[0]).ptr()) : nullptr;
    sample.fields = fields_.data();
    sample.num_fields = static_cast<int32_t>(fields_.size());
  }

  // For callers that cannot take the exception itself. The text lasts as the sample's would.
  const char* describe(nb::handle exception) {
    item_ = first_line(exception).attr("encode")("utf-8", "backslashreplace");
    return PyBytes_AsString(item_.ptr());
  }

 private:
  void open(nb::handle field) {
    Array& array = arrays_.emplace_back();
    array.open(field, Array::Use::kRead);
    if (array.waits()) array.open_on(stream_on(array.device(), nullptr));
    if (!is_host(array.device())) array.import(array.producer());
    fields_.push_back(array.get());
  }

  // This hold keeps Python's state for the thread between samples, and with it the thread-local
  // values that a generator has set, such as CuPy's current stream.
  WithGil thread_;
  nb::object iterator_, item_;
  std::deque<Array> arrays_;
  std::vector<const od_tensor*> fields_;
};

od_status next_sample(void* begin, od_sample* sample) noexcept {
  const WithGil gil;
  const bool has_succeeded = boundary(false, [&] {
    if (sample->cursor == nullptr) sample->cursor = std::make_unique<Cursor>().release();
    static_cast<Cursor*>(sample->cursor)->next(static_cast<PyObject*>(begin), *sample);
    return true;
  });
  if (has_succeeded) return OD_OK;
  sample->payload_type = python::kExceptionPayload;
  sample->payload = Py_NewRef(nb::python_error().value().ptr());
  sample->destroy_payload = release_anywhere;
  if (auto* cursor = static_cast<Cursor*>(sample->cursor)) {
    sample->message = boundary(static_cast<const char*>(nullptr), [&] {
      return cursor->describe(static_cast<PyObject*>(sample->payload));
    });
    PyErr_Clear();
  }
  return OD_ERROR_FAILED;
}

void end_pass(void* /*begin*/, void* cursor) noexcept {
  if (Py_IsInitialized() == 0) return;
  const WithGil gil;
  delete static_cast<Cursor*>(cursor);
}

Source from_callback(nb::handle begin) {
  const od_source_desc desc{sizeof(od_source_desc), Py_NewRef(begin.ptr()), next_sample, end_pass,
                            release_anywhere};
  return make_source(od_source_callback, &desc);
}

}  // namespace

void bind_sources(nb::module_& module) {
  nb::class_<Source>(module, "Source")
      .def("size", &Source::size)
      .def("file",
           [](const Source& self, int64_t index) {
             const auto [path, label] = self.file(index);
             return nb::make_tuple(path_of(path), label);
           })
      .def("classes", [](const Source& self) {
        nb::list names;
        for (const char* name : self.classes()) names.append(path_of(name));
        return names;
      });
  module.def("list_folder", list_folder);
  module.def("list_files", list_files, "paths"_a, "labels"_a.none());
  module.def("source_from", from_callback);
}

}  // namespace od::py
