#include "loaders.hpp"

#include "errors.hpp"
#include "graphs.hpp"
#include "results.hpp"

namespace od::py {
namespace {

using namespace nb::literals;

constinit Lazy value_of("opdock._samples", "value_of");

// Its end waits for threads, or runs a plugin's code, and either may need the GIL.
template <auto Release, class T>
std::shared_ptr<T> own(T* handle) {
  return {handle, [](T* ended) { without_gil([ended] { Release(ended); }); }};
}

class PassHandle {
 public:
  explicit PassHandle(od_pass* pass) : pass_(own<od_pass_release>(pass)) {}

  // Returns (fields, indices, skipped), or None at the end. The fields are arrays of that type.
  nb::object next(nb::handle type) {
    const LoadedBatch batch = take();
    if (!batch) return nb::none();
    const ArrayType& arrays = ArrayType::of(reinterpret_cast<PyTypeObject*>(type.ptr()));
    const auto array_of = [&arrays](const od_tensor* tensor) {
      return to_array(Tensor(detail::receive<od_tensor>(od_tensor_share, tensor)), &arrays, false);
    };
    nb::list fields;
    for (const od_field* field : Items(batch->fields)) {
      nb::list samples;
      for (int64_t at = 0; field->dense == nullptr && at < batch->count; ++at) {
        const View sample(field->samples[at]);
        const int32_t kind = field->kinds != nullptr ? field->kinds[at] : OD_FIELD_ARRAY;
        samples.append(kind == OD_FIELD_ARRAY
                           ? array_of(sample.get())
                           : value_of(nb::int_(kind), nb::bytes(sample.data(), sample.bytes())));
      }
      fields.append(field->dense != nullptr ? array_of(field->dense) : samples);
    }
    nb::list skipped;
    for (const od_skip* skip : Items(batch->skipped)) {
      skipped.append(nb::make_tuple(skip->index,
                                    skip->path != nullptr ? path_of(skip->path) : nb::none(),
                                    string_of(skip->message)));
    }
    return nb::make_tuple(fields, tuple_of(std::span(batch->indices, batch->count)), skipped);
  }

  void close() { pass_.reset(); }

 private:
  // Another thread may close the pass meanwhile.
  LoadedBatch take() {
    constexpr double kBetweenSignalChecks = 0.05;
    while (const std::shared_ptr<od_pass> pass = pass_) {
      int32_t is_ready = 0;
      od_batch* made = nullptr;
      const od_status status = without_gil([&] {
        const od_status waited = od_pass_wait(pass.get(), kBetweenSignalChecks, &is_ready);
        return waited == OD_OK && is_ready != 0 ? od_pass_next(pass.get(), &made) : waited;
      });
      LoadedBatch batch(made);
      if (status != OD_OK) raise_last_error(Note::kOrigin);
      check_status(status);
      if (is_ready != 0) return batch;
      if (PyErr_CheckSignals() != 0) nb::raise_python_error();
    }
    return nullptr;
  }

  std::shared_ptr<od_pass> pass_;
};

class LoaderHandle {
 public:
  // `given` has the fields of od_loader_options, in range.
  LoaderHandle(const Source& source, const GraphHandle* graph, const nb::dict& given) {
    const DLDevice device = given["device"].is_none() ? kCpu : parse_device(given["device"]);
    LoaderOptions options(nb::cast<int64_t>(given["batch_size"]));
    options.device = given["device"].is_none() ? nullptr : &device;
    options.seed = nb::cast<uint64_t>(given["seed"]);
    options.shard = nb::cast<int32_t>(given["shard"][0]);
    options.num_shards = nb::cast<int32_t>(given["shard"][1]);
    options.prefetch = nb::cast<int32_t>(given["prefetch"]);
    options.flags = (nb::cast<bool>(given["shuffle"]) ? OD_LOADER_SHUFFLE : 0) |
                    (nb::cast<bool>(given["drop_last"]) ? OD_LOADER_DROP_LAST : 0) |
                    (nb::cast<bool>(given["skip"]) ? OD_LOADER_SKIP : 0) |
                    (nb::cast<bool>(given["source_is_shard"]) ? OD_LOADER_SOURCE_IS_SHARD : 0);
    if (!given["pad"].is_none())
      options.flags |= nb::cast<bool>(given["pad"]) ? OD_LOADER_PAD : OD_LOADER_NO_PAD;
    od_loader* made = nullptr;
    run_released(od_loader_create, source.get(), graph != nullptr ? graph->graph.get() : nullptr,
                 &options, &made);
    loader_ = own<od_loader_release>(made);
  }

  [[nodiscard]] uintptr_t address() const { return reinterpret_cast<uintptr_t>(loader_.get()); }
  [[nodiscard]] int64_t length() const { return od_loader_length(loader_.get()); }
  void set_epoch(uint32_t epoch) { check_status(od_loader_set_epoch(loader_.get(), epoch)); }

  PassHandle begin() {
    od_pass* made = nullptr;
    const od_status status = without_gil([&] { return od_loader_begin(loader_.get(), &made); });
    PassHandle pass(made);
    check_status(status);
    return pass;
  }

  template <auto Get>
  nb::tuple state() {
    auto now = sized<od_loader_state>();
    check_status(Get(loader_.get(), &now));
    return nb::make_tuple(now.seed, now.epoch, now.position, now.source_size, now.num_shards,
                          now.flags != 0);
  }

  void set_state(const nb::tuple& parts) {
    auto saved = sized<od_loader_state>();
    saved.seed = nb::cast<uint64_t>(parts[0]);
    saved.epoch = nb::cast<uint32_t>(parts[1]);
    saved.position = nb::cast<int64_t>(parts[2]);
    saved.source_size = nb::cast<int64_t>(parts[3]);
    saved.num_shards = nb::cast<int32_t>(parts[4]);
    saved.flags = nb::cast<int>(parts[5]) != 0 ? OD_LOADER_SHUFFLE : 0;
    check_status(od_loader_set_state(loader_.get(), &saved));
  }

  nb::tuple stats() {
    const LoaderStats all(detail::receive<od_loader_stats>(od_loader_get_stats, loader_.get()));
    nb::dict stages, counts;
    for (const od_loader_stage* stage : Items(all->stages)) {
      stages[stage->name] = stage->seconds;
      nb::dict own;
      for (const od_count* count : Items(stage->counts))
        own[string_of(count->what)] = count->amount;
      if (!own.empty()) counts[stage->name] = own;
    }
    return nb::make_tuple(all->batches, all->samples, all->skipped, all->waited_seconds,
                          all->consumer_seconds,
                          *all->limit != '\0' ? string_of(all->limit) : nb::none(), stages, counts);
  }

 private:
  std::shared_ptr<od_loader> loader_;
};

}  // namespace

void bind_loaders(nb::module_& module) {
  nb::class_<PassHandle>(module, "Pass", nb::is_weak_referenceable())
      .def("next", &PassHandle::next)
      .def("close", &PassHandle::close);
  nb::class_<LoaderHandle>(module, "LoaderHandle")
      .def(nb::init<const Source&, const GraphHandle*, const nb::dict&>(), "source"_a,
           "graph"_a.none(), "options"_a)
      .def("address", &LoaderHandle::address)
      .def("length", &LoaderHandle::length)
      .def("set_epoch", &LoaderHandle::set_epoch)
      .def("begin", &LoaderHandle::begin)
      .def("state", &LoaderHandle::state<od_loader_get_state>)
      .def("next_state", &LoaderHandle::state<od_loader_get_next_state>)
      .def("set_state", &LoaderHandle::set_state)
      .def("stats", &LoaderHandle::stats);
}

}  // namespace od::py
