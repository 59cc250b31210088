/* The loader: a source of samples, run through a graph in batches, ahead of their consumer. Part of
 * opdock.h. In a forked child, a loader of its parent gives OD_ERROR_UNSUPPORTED. */
#ifndef OPDOCK_LOADER_H
#define OPDOCK_LOADER_H

#include "graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sources ----
 *
 * A sample is a list of fields. The first go to the graph's inputs, and the rest are handed out
 * after its outputs. A file is one field of its bytes, and its label another, an int64 of rank 0.
 * Relative paths start from the working directory in which the source was made. */

typedef struct od_source od_source;

/* What a field holds. All but an array are uint8 with one axis, on the host. Since 1.1. */
enum {
  OD_FIELD_ARRAY = 0,
  OD_FIELD_PATH = 1,  /* of a file, whose bytes take its place as an array */
  OD_FIELD_TEXT = 2,  /* UTF-8 */
  OD_FIELD_JSON = 3,  /* the same, of a JSON document */
  OD_FIELD_OPAQUE = 4 /* whatever the source and the consumer agree on */
};

enum { OD_FOLDER_UNLABELLED = 1 << 0 /* takes all files below the root, and has no classes */ };

/* The files below each folder in `root`, which is their class. Classes are numbered in the order of
 * their names' bytes. Links are followed. Left out are names that start with a dot, and the folders
 * of archivers and file systems, such as __MACOSX and lost+found. `extensions` are such as ".npy",
 * in any case; NULL is those of the formats that opdock decodes. A class without a file is an
 * error, since it would shift the labels after it. */
OD_EXPORT od_status od_source_folder(const char* root, const char* const* extensions,
                                     uint32_t flags, od_source** source);

typedef struct od_folder_options {
  size_t size;
  const char* const* extensions; /* as for od_source_folder */
  /* Optional. The classes in the order of their labels. The folder of one may be empty or absent;
   * any other folder must hold no file that would be taken. */
  const char* const* classes;
  /* Optional. Is told of each folder below the root that cannot be listed, which is then left out.
   * Without it, such a folder is an error. */
  void (*on_unreadable)(void* data, const char* message);
  void* data;
  uint64_t flags; /* OD_FOLDER_* */
} od_folder_options;

/* od_source_folder with more options. Since 1.1. */
OD_EXPORT od_status od_source_folder_with(const char* root, const od_folder_options* options,
                                          od_source** source);

/* `labels` may be NULL. No file is touched until it is read. */
OD_EXPORT od_status od_source_files(const char* const* paths, const int64_t* labels, int64_t count,
                                    od_source** source);

/* The samples of uncompressed tar archives, in which members that share a name up to its first dot
 * are a sample. A pattern is a path that may have `{000..127}`, `{a,b}`, `*` and `?`. Each of
 * `fields` is an extension, or several such as "jpg;png", of which the first present is taken.
 * "cls" is an int64, "txt" text, "json" JSON, "__key__" the sample's name, and any other a file's
 * bytes. Both lists end with NULL. All headers are read now. A sample that lacks a field or is cut
 * off, and the rest of a damaged archive, are each a bad sample. Since 1.1. */
OD_EXPORT od_status od_source_tar(const char* const* patterns, const char* const* fields,
                                  od_source** source);

/* One sample of a pass over a callback source. */
typedef struct od_sample {
  size_t size;
  int64_t index; /* 0, 1 and so on */
  uint32_t epoch;
  /* The callback sets the rest. What it points to must last until its next call in this pass. */
  int32_t num_fields;
  const od_tensor* const* fields;
  const char* path; /* optional: a file whose bytes come before the fields */
  void* cursor;     /* the callback's own: NULL at first, and then as it was left */
  /* On failure: why, and optionally a payload, as for od_host.fail_with. */
  const char* message;
  const char* payload_type;
  void* payload;
  void (*destroy_payload)(void* payload);
  const int32_t* kinds; /* optional: OD_FIELD_* for each field. Since 1.1 */
} od_sample;

/* Its functions run one at a time. Those of one pass all run on one of the pass's threads. */
typedef struct od_source_desc {
  size_t size;
  void* data;
  /* Gives a sample, or leaves it without a path or fields at the end of the pass. */
  od_status (*next)(void* data, od_sample* sample);
  void (*end)(void* data, void* cursor); /* optional; once for each pass that called `next` */
  void (*destroy)(void* data);           /* optional; once, also if the source cannot be made */
} od_source_desc;

/* Such a source has no length, cannot be shuffled, and resumes by being read again. */
OD_EXPORT od_status od_source_callback(const od_source_desc* desc, od_source** source);

/* Some samples that are wanted of a dataset. */
typedef struct od_request {
  size_t size;
  const int64_t* indices;
  int64_t count;
  uint64_t seed; /* the loader's */
  /* The one that is wanted next. Fill it and call `take`, which copies it and moves on. With only
   * a `message` it is a bad sample, which may be skipped. If `take` fails, return its status. */
  od_sample* sample;
  od_status (*take)(struct od_request* request);
} od_request;

/* Its functions run one at a time, on any thread. */
typedef struct od_dataset_desc {
  size_t size;
  void* data;
  int64_t count; /* of its samples */
  /* Gives all that are wanted; or fails, and says why in `sample`. */
  od_status (*get)(void* data, od_request* request);
  void (*destroy)(void* data); /* optional; once, also if the source cannot be made */
} od_dataset_desc;

/* A source whose samples are asked for as they are needed, in each epoch. Since 1.1. */
OD_EXPORT od_status od_source_dataset(const od_dataset_desc* desc, od_source** source);

/* The samples of `base`, which has a length and no sampler, in an order that may repeat some. As a
 * pass begins, `sampler` is asked for its sample 0: one field of `count` int64 indices. Random
 * values follow a sample's place in those, so repeats differ. Keeps `base`. Since 1.1. */
OD_EXPORT od_status od_source_sampled(od_source* base, const od_dataset_desc* sampler,
                                      od_source** source);

OD_EXPORT void od_source_release(od_source* source);

/* -1 for a callback source. */
OD_EXPORT int64_t od_source_size(const od_source* source);
/* Of a folder or a list. The label is -1 where there are none. The text here and below lasts as
 * long as the source. */
OD_EXPORT od_status od_source_file(const od_source* source, int64_t index, const char** path,
                                   int64_t* label);
OD_EXPORT const char* const* od_source_classes(const od_source* source);

/* ---- Loaders ---- */

typedef struct od_loader od_loader;

enum {
  OD_LOADER_SHUFFLE = 1 << 0,
  OD_LOADER_DROP_LAST = 1 << 1, /* leaves out a last batch that is not full */
  OD_LOADER_SKIP = 1 << 2,      /* replaces a bad sample, and logs that, rather than fail */
  /* The rest are since 1.1. With neither of these two, shards are padded only when shuffling. */
  OD_LOADER_PAD = 1 << 3,    /* evens out the shards with repeated samples */
  OD_LOADER_NO_PAD = 1 << 4, /* repeats none; the last batches may then be smaller */
  /* The source holds this shard's samples alone, and all are taken. `shard` still gives it an order
   * and random values of its own: sample i draws as index i * num_shards + shard. */
  OD_LOADER_SOURCE_IS_SHARD = 1 << 5
};

typedef struct od_loader_options {
  size_t size;
  int64_t batch_size;
  const DLDevice* device; /* as for od_graph_run */
  uint64_t seed;
  int32_t shard, num_shards; /* 0 shards count as 1 */
  int32_t prefetch;          /* batches that are in work or ready; 0 counts as 2, or on a GPU 4 */
  int32_t fallback;          /* OD_FALLBACK_* */
  uint64_t flags;            /* OD_LOADER_* */
} od_loader_options;

/* Keeps the source and the graph. Without a graph, batches hold the samples' fields. */
OD_EXPORT od_status od_loader_create(od_source* source, od_graph* graph,
                                     const od_loader_options* options, od_loader** loader);
OD_EXPORT void od_loader_retain(od_loader* loader);
/* Its passes go on. */
OD_EXPORT void od_loader_release(od_loader* loader);

/* The batches of an epoch; -1 for a callback source. Shards of one source have as many, unless they
 * are not padded and the batch size is 1 or there are more shards than samples. */
OD_EXPORT int64_t od_loader_length(const od_loader* loader);

/* Sets the epoch of the next pass. A position that od_loader_set_state gave in it is kept. */
OD_EXPORT od_status od_loader_set_epoch(od_loader* loader, uint32_t epoch);

/* How far the consumer has come in the pass that is in progress, or that was left unfinished. A
 * pass that runs inside another gives the state back to that one when it is released. It is the
 * same for all shards of one source. */
typedef struct od_loader_state {
  size_t size;
  uint64_t seed;
  int64_t position;    /* the samples that the longest shard has handed out in this epoch */
  int64_t source_size; /* as od_source_size gives it */
  uint32_t epoch;
  int32_t num_shards;
  uint64_t flags; /* OD_LOADER_SHUFFLE or 0 */
} od_loader_state;

/* Fills `state`, whose `size` the caller has set. */
OD_EXPORT od_status od_loader_get_state(od_loader* loader, od_loader_state* state);
/* The same for where the next pass would start, which is not where an unfinished one is. */
OD_EXPORT od_status od_loader_get_next_state(od_loader* loader, od_loader_state* state);
/* Makes the next pass go on from there, with that seed and shuffling. Within an epoch, another
 * size of source or number of shards is refused. A pass that is released after its first batch is
 * taken for a look at the data, and up to four of those leave this position to the next pass. */
OD_EXPORT od_status od_loader_set_state(od_loader* loader, const od_loader_state* state);

typedef struct od_loader_stage {
  size_t size;
  const char* name;              /* "read", "codec.decode (node 0)", "transfer" or "device" */
  double seconds;                /* for which it held up a batch, summed over the batches */
  const od_count* const* counts; /* of a node's kernel, summed too. Since 1.1. */
} od_loader_stage;

typedef struct od_loader_stats {
  size_t size;
  int64_t batches, samples, skipped; /* that were handed out */
  double waited_seconds;             /* by the consumer, for batches */
  double consumer_seconds;           /* between taking one batch and asking for the next */
  const char* limit;                 /* the slowest stage, "consumer", or "" before any batch */
  const od_loader_stage* const* stages;
} od_loader_stats;

/* The figures of all passes so far. */
OD_EXPORT od_status od_loader_get_stats(od_loader* loader, od_loader_stats** stats);
OD_EXPORT void od_loader_stats_release(od_loader_stats* stats);

/* ---- Passes ---- */

/* One epoch, with threads of its own. For one thread at a time. */
typedef struct od_pass od_pass;

/* One output of the graph, or further field of the samples. Its tensors are ours, are complete, and
 * are never written again; keep one beyond the batch with od_tensor_share or od_tensor_export. */
typedef struct od_field {
  size_t size;
  /* Exactly one is set: all samples along a new first axis, or each, where their shapes differ. A
   * per-batch output is `dense` as it is. */
  const od_tensor* dense;
  const od_tensor* const* samples;
  /* NULL for arrays. Or else OD_FIELD_* for each of `samples`, which stay where they were. Since
   * 1.1. */
  const int32_t* kinds;
} od_field;

/* A sample that was replaced. */
typedef struct od_skip {
  size_t size;
  int64_t index;    /* in the source */
  const char* path; /* NULL unless it has a file; for a member, "a.tar: 7.jpg" */
  const char* message;
} od_skip;

typedef struct od_batch {
  size_t size;
  int64_t count;
  const uint64_t* indices; /* of its samples in the source */
  const od_field* const* fields;
  const od_skip* const* skipped;
  uint32_t epoch;
  int32_t num_fields;
  int64_t position; /* that of an od_loader_state which resumes after it. Since 1.1 */
} od_batch;

/* Starts the next epoch, or the rest of one after od_loader_set_state. A pass counts once it has
 * given a batch or its end. */
OD_EXPORT od_status od_loader_begin(od_loader* loader, od_pass** pass);

/* Waits at most that long. `is_ready` is then 1 if od_pass_next will not wait, and otherwise 0. */
OD_EXPORT od_status od_pass_wait(od_pass* pass, double seconds, int32_t* is_ready);

/* Gives the next batch, or NULL at the end. A failure comes in its batch's turn, names the file,
 * and ends the pass; its `sample` is the index in the source. */
OD_EXPORT od_status od_pass_next(od_pass* pass, od_batch** batch);
OD_EXPORT void od_batch_release(od_batch* batch);

/* Stops the work, and waits up to a second for its threads. One that is held up in a callback or
 * a kernel ends by itself later. A pass that is left running is stopped at exit. */
OD_EXPORT void od_pass_release(od_pass* pass);

#ifdef __cplusplus
}
#endif
#endif
