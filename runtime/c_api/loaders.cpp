// The C API: sources, loaders and their passes.
#include <opdock/loader.h>

#include <cstring>

#include "loader/file_source.hpp"
#include "loader/pass.hpp"

using namespace od::rt;

namespace {

const FileSource* files_of(const od_source* source) {
  return dynamic_cast<const FileSource*>(static_cast<const Source*>(source));
}

Loader& loader_of(od_loader* handle) {
  auto& loader = static_cast<Loader&>(need(handle, "loader"));
  loader.check_process();
  return loader;
}

Pass& pass_of(od_pass* handle) {
  auto& pass = static_cast<Pass&>(need(handle, "pass"));
  pass.loader().check_process();
  return pass;
}

// Hands the caller what `make` returns.
template <class Handle, class Make>
od_status produce(Handle** result, const Make& make) noexcept {
  return boundary([&] {
    Handle*& target = need(result, "the result");
    target = make();
  });
}

}  // namespace

od_status od_source_folder(const char* root, const char* const* extensions, uint32_t flags,
                           od_source** source) {
  auto options = od::sized<od_folder_options>();
  options.extensions = extensions;
  options.flags = flags;
  return od_source_folder_with(root, &options, source);
}

od_status od_source_folder_with(const char* root, const od_folder_options* options,
                                od_source** source) {
  return produce(source, [&] {
    const od_folder_options asked = read_sized(need(options, "options"), "od_folder_options");
    check_flags(asked.flags, OD_FOLDER_UNLABELLED, "a folder");
    return list_folder(&need(root, "root"), asked).detach();
  });
}

od_status od_source_files(const char* const* paths, const int64_t* labels, int64_t count,
                          od_source** source) {
  return produce(source, [&] {
    if (count < 0) od::fail(OD_ERROR_VALUE, "the number of files is negative");
    size_t bytes = 0;
    for (int64_t at = 0; at < count; ++at)
      bytes += std::strlen(&need((&need(paths, "paths"))[at], "paths"));
    auto files = make_ref<FileSource>(labels != nullptr);
    files->reserve(count, bytes);
    for (int64_t at = 0; at < count; ++at)
      files->add(paths[at], labels != nullptr ? labels[at] : 0);
    return files.detach();
  });
}

od_status od_source_callback(const od_source_desc* desc, od_source** source) {
  return boundary([&] {
    Ref<Source> made = make_callback_source(need(desc, "desc"));
    od_source*& result = need(source, "source");
    result = made.detach();
  });
}

od_status od_source_tar(const char* const* patterns, const char* const* fields,
                        od_source** source) {
  return produce(source, [&] {
    return open_archives(od::Items(&need(patterns, "patterns")), od::Items(&need(fields, "fields")))
        .detach();
  });
}

od_status od_source_dataset(const od_dataset_desc* desc, od_source** source) {
  return boundary([&] {
    Ref<IndexedSource> made = make_dataset(need(desc, "desc"));
    od_source*& result = need(source, "source");
    result = made.detach();
  });
}

od_status od_source_sampled(od_source* base, const od_dataset_desc* sampler, od_source** source) {
  return boundary([&] {
    Ref<IndexedSource> order = make_dataset(need(sampler, "sampler"));
    od_source*& result = need(source, "source");
    result = make_sampled(static_cast<Source&>(need(base, "base")), std::move(order)).detach();
  });
}

void od_source_release(od_source* source) {
  if (source != nullptr) static_cast<Source*>(source)->release();
}

int64_t od_source_size(const od_source* source) {
  return source != nullptr ? static_cast<const Source*>(source)->size() : Source::kUnknownSize;
}

od_status od_source_file(const od_source* source, int64_t index, const char** path,
                         int64_t* label) {
  return boundary([&] {
    const FileSource* files = files_of(&need(source, "source"));
    if (files == nullptr) od::fail(OD_ERROR_UNSUPPORTED, "this source has no list of files");
    if (index < 0 || index >= files->size()) {
      od::fail(OD_ERROR_VALUE, "the index is ", index, ", but the source has ", files->size(),
               " files");
    }
    if (path != nullptr) *path = files->path(index);
    if (label != nullptr) *label = files->label(index).value_or(-1);
  });
}

const char* const* od_source_classes(const od_source* source) {
  const FileSource* files = files_of(source);
  return files != nullptr ? files->classes() : nullptr;
}

od_status od_loader_create(od_source* source, od_graph* graph, const od_loader_options* options,
                           od_loader** loader) {
  return produce(loader, [&] {
    return new Loader(static_cast<Source&>(need(source, "source")), static_cast<Graph*>(graph),
                      read_sized(need(options, "options"), "od_loader_options"));
  });
}

void od_loader_retain(od_loader* loader) {
  if (loader != nullptr) static_cast<Loader*>(loader)->retain();
}

void od_loader_release(od_loader* loader) {
  if (loader != nullptr) static_cast<Loader*>(loader)->release();
}

int64_t od_loader_length(const od_loader* loader) {
  return loader != nullptr ? static_cast<const Loader*>(loader)->length() : Source::kUnknownSize;
}

od_status od_loader_set_epoch(od_loader* loader, uint32_t epoch) {
  return boundary([&] { loader_of(loader).set_epoch(epoch); });
}

od_status od_loader_get_state(od_loader* loader, od_loader_state* state) {
  return boundary(
      [&] { write_sized(need(state, "state"), loader_of(loader).state(), "od_loader_state"); });
}

od_status od_loader_get_next_state(od_loader* loader, od_loader_state* state) {
  return boundary([&] {
    write_sized(need(state, "state"), loader_of(loader).next_state(), "od_loader_state");
  });
}

od_status od_loader_set_state(od_loader* loader, const od_loader_state* state) {
  return boundary(
      [&] { loader_of(loader).set_state(read_sized(need(state, "state"), "od_loader_state")); });
}

od_status od_loader_get_stats(od_loader* loader, od_loader_stats** stats) {
  return produce(stats, [&] { return loader_of(loader).stats().release(); });
}

void od_loader_stats_release(od_loader_stats* stats) { delete static_cast<Stats*>(stats); }

od_status od_loader_begin(od_loader* loader, od_pass** pass) {
  return produce(pass, [&] { return new Pass(loader_of(loader)); });
}

od_status od_pass_wait(od_pass* pass, double seconds, int32_t* is_ready) {
  return boundary([&] { need(is_ready, "is_ready") = pass_of(pass).wait(seconds) ? 1 : 0; });
}

od_status od_pass_next(od_pass* pass, od_batch** batch) {
  return produce(batch, [&] { return pass_of(pass).next().release(); });
}

void od_batch_release(od_batch* batch) { delete static_cast<Batch*>(batch); }

// In a forked child its locks may be held by threads that are not there, so it is left as it is.
void od_pass_release(od_pass* pass) {
  const auto* ours = static_cast<Pass*>(pass);
  if (ours != nullptr && !ours->loader().is_inherited()) delete ours;
}
