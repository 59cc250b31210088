// Folders, lists of files, archives, and Python's datasets and iterables as od_sources.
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

// What a sample lends to the runtime. Used with the GIL.
class Lent {
 public:
  // `item` is a list of (kind, value).
  void fill(nb::object item, od_sample& sample) {
    arrays_.clear();
    labels_.clear();
    fields_.clear();
    kinds_.clear();
    item_ = std::move(item);
    for (const nb::handle field : item_) {
      kinds_.push_back(nb::cast<int32_t>(field[0]));
      try {
        open(field[1]);
      } catch (const Error& error) {
        fail(error.code(), "field ", fields_.size(), " of sample ", sample.index, " ",
             error.what());
      }
    }
    sample.fields = fields_.data();
    sample.kinds = kinds_.data();
    sample.num_fields = static_cast<int32_t>(fields_.size());
  }

 private:
  struct Label {
    int64_t value;
    od_tensor tensor;
  };

  void open(nb::handle field) {
    // By way of NumPy, a label would take longer than a GPU does to decode its sample.
    if (int64_t value = 0; PyLong_CheckExact(field.ptr()) != 0 && nb::try_cast(field, value)) {
      Label& label = labels_.emplace_back(Label{value, {}});
      label.tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
      label.tensor.dl_tensor = {&label.value, kCpu, 0, dtype_of<int64_t>(), nullptr, nullptr, 0};
      fields_.push_back(&label.tensor);
      return;
    }
    Array& array = arrays_.emplace_back();
    array.open(field, Array::Use::kRead);
    if (array.waits()) array.open_on(stream_on(array.device(), nullptr));
    if (!is_host(array.device())) array.import(array.producer());
    fields_.push_back(array.get());
  }

  nb::object item_;
  std::deque<Array> arrays_;
  std::deque<Label> labels_;
  std::vector<const od_tensor*> fields_;
  std::vector<int32_t> kinds_;
};

// Null at the end.
nb::object next_of(nb::handle iterator) {
  nb::object item = nb::steal(call_or_park(PyIter_Next, iterator.ptr()));
  if (!item.is_valid() && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return item;
}

// It lasts until the thread's next.
const char* lasting_text(nb::handle string) {
  thread_local std::string kept;
  const nb::object encoded =
      call(string.attr("encode"), nb::str("utf-8"), nb::str("backslashreplace"));
  kept = PyBytes_AsString(encoded.ptr());
  return kept.c_str();
}

// Gives the sample what `body` raises, and its text for callers that cannot take it.
template <class Body>
od_status attempt(od_sample& sample, const Body& body) noexcept {
  constexpr od_status kRaised = -1;
  if (const od_status status = boundary(kRaised, body); status != kRaised) return status;
  sample.payload_type = python::kExceptionPayload;
  sample.payload = Py_NewRef(nb::python_error().value().ptr());
  sample.destroy_payload = release_anywhere;
  sample.message = boundary(static_cast<const char*>(nullptr), [&] {
    return lasting_text(first_line(nb::handle(static_cast<PyObject*>(sample.payload))));
  });
  PyErr_Clear();
  return OD_ERROR_FAILED;
}

// One pass over an iterable.
struct Cursor {
  // This hold keeps Python's state for the thread between samples, and with it the thread-local
  // values that a generator has set, such as CuPy's current stream.
  WithGil thread;
  nb::object iterator;
  Lent lent;
};

// `begin` takes the epoch, and returns an iterator of what Lent takes.
od_status next_sample(void* begin, od_sample* sample) noexcept {
  const WithGil gil;
  return attempt(*sample, [&]() -> od_status {
    if (sample->cursor == nullptr) sample->cursor = std::make_unique<Cursor>().release();
    Cursor& cursor = *static_cast<Cursor*>(sample->cursor);
    if (!cursor.iterator.is_valid())
      cursor.iterator = call(static_cast<PyObject*>(begin), nb::int_(sample->epoch));
    if (nb::object item = next_of(cursor.iterator)) cursor.lent.fill(std::move(item), *sample);
    return OD_OK;
  });
}

// `get` takes the indices, the epoch and the seed. In its iterator a string is a bad sample. One
// hold of the GIL serves all, since each may have to wait for the training's thread.
od_status get_samples(void* get, od_request* request) noexcept {
  const WithGil gil;
  od_sample& sample = *request->sample;
  return attempt(sample, [&]() -> od_status {
    const nb::object items =
        call(static_cast<PyObject*>(get), tuple_of(std::span(request->indices, request->count)),
             nb::int_(sample.epoch), nb::int_(request->seed));
    Lent lent;
    while (nb::object item = next_of(items)) {
      if (nb::isinstance<nb::str>(item)) {
        sample.message = lasting_text(item);
      } else {
        lent.fill(std::move(item), sample);
      }
      if (const od_status status = request->take(request); status != OD_OK) return status;
    }
    return OD_OK;
  });
}

od_dataset_desc dataset_desc(nb::handle get, int64_t count) {
  return {sizeof(od_dataset_desc), Py_NewRef(get.ptr()), count, get_samples, release_anywhere};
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
  module.def("dataset_from", [](nb::handle get, int64_t count) {
    const od_dataset_desc desc = dataset_desc(get, count);
    return make_source(od_source_dataset, &desc);
  });
  module.def("sampled_from", [](const Source& base, nb::handle get, int64_t count) {
    const od_dataset_desc desc = dataset_desc(get, count);
    return make_source(od_source_sampled, base.get(), &desc);
  });
  module.def("open_tar", [](const nb::bytearray& patterns, const nb::bytearray& fields) {
    return make_source(od_source_tar, split(bytes_of(patterns)).data(),
                       split(bytes_of(fields)).data());
  });
}

}  // namespace od::py
