/* cc run_onnx.c -lonnxruntime -o run_onnx
 * ./run_onnx model.onnx "$(opdock config --lib-dir)/libopdock_onnxruntime.so" mine.scale
 *
 * Runs a model from an input "x" of 2x3 floats to an output "y". It needs no header of opdock's. */
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

static const OrtApi* api;

static void need(OrtStatus* status) {
  if (status == NULL) return;
  (void)fprintf(stderr, "%s\n", api->GetErrorMessage(status));
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  api = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  OrtEnv* env = NULL;
  OrtSessionOptions* options = NULL;
  OrtSession* session = NULL;
  need(api->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "example", &env));
  need(api->CreateSessionOptions(&options));
  need(api->AddSessionConfigEntry(options, "opdock.operators", argv[3]));
  need(api->RegisterCustomOpsLibrary_V2(options, argv[2]));
  need(api->CreateSession(env, argv[1], options, &session));

  float numbers[] = {1, 2, 3, 4, 5, 6};
  const int64_t shape[] = {2, 3};
  const char *input = "x", *output = "y";
  OrtMemoryInfo* host = NULL;
  OrtValue *x = NULL, *y = NULL;
  need(api->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &host));
  need(api->CreateTensorWithDataAsOrtValue(host, numbers, sizeof numbers, shape, 2,
                                           ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &x));
  need(api->Run(session, NULL, &input, (const OrtValue* const*)&x, 1, &output, 1, &y));

  float* results = NULL;
  size_t bytes = 0;
  need(api->GetTensorMutableData(y, (void**)&results));
  need(api->GetTensorSizeInBytes(y, &bytes));
  for (size_t at = 0; at < bytes / sizeof(float); ++at) printf("%g ", results[at]);
  puts("");

  api->ReleaseValue(y);
  api->ReleaseValue(x);
  api->ReleaseMemoryInfo(host);
  api->ReleaseSession(session);
  api->ReleaseSessionOptions(options);
  api->ReleaseEnv(env);
  return 0;
}
