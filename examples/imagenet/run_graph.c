/* cc run_graph.c $(opdock config --cflags --libs) -o run_graph */
/* run_graph GRAPH.json DEVICE < IMAGE > RESULT: a file's bytes in, the result's elements out. */
#include <opdock/opdock.h>
#include <stdio.h>
#include <stdlib.h>

static void check(od_status status) {
  if (status == OD_OK) return;
  (void)fprintf(stderr, "%s\n", od_error_message());
  exit(1);
}

int main(int argc, char** argv) {
  static uint8_t bytes[64 << 20];
  if (argc != 3) return 2;
  od_graph* graph = NULL;
  DLDevice device;
  check(od_graph_load(argv[1], &graph));
  check(od_device_find(argv[2], &device));

  int64_t size = (int64_t)fread(bytes, 1, sizeof bytes, stdin);
  const od_tensor file = {.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                          .dl_tensor = {bytes, {kDLCPU, 0}, 1, {kDLUInt, 8, 1}, &size, NULL, 0}};
  const od_tensor* inputs[] = {&file};
  const od_graph_options options = {.size = sizeof options, .device = &device};
  od_tensor* result = NULL;
  od_tensor* on_host = NULL;
  check(od_graph_run(graph, 1, inputs, 1, &result, 1, &options));
  check(od_tensor_to(result, NULL, NULL, &on_host));

  const DLTensor* y = &on_host->dl_tensor;
  size_t count = 1;
  for (int axis = 0; axis < y->ndim; ++axis) count *= (size_t)y->shape[axis];
  const size_t written = fwrite(y->data, y->dtype.bits / 8, count, stdout);
  od_tensor_release(on_host);
  od_tensor_release(result);
  od_graph_release(graph);
  return written == count ? 0 : 1;
}
