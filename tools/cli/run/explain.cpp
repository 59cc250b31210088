#include "run/explain.hpp"

#include "failure.hpp"

namespace od::cli {
namespace {

std::string route(uint64_t bytes, DLDevice from, DLDevice to) {
  return text(count_of(bytes, "byte"), ", ", name_of(from), " -> ", name_of(to));
}

std::string explain_node(const od_graph_step& step, DLDevice of_run, std::string_view file) {
  const od_explanation& call = *step.call;
  std::string lines = text(step.name, file.empty() ? "" : " of ", file, " on ",
                           name_of(step.is_fallback != 0 ? of_run : step.device), "\n");
  if (*step.reason != '\0' && step.is_fallback == 0) lines += text("  placed: ", step.reason, "\n");
  lines += text("  kernel: ", call.kernel,
                call.kernel_calls == 1 ? "" : text(" (", call.kernel_calls, " calls)"), "\n");
  for (const od_kernel_choice* choice : Items(call.choices)) {
    if (choice->refusal == nullptr) continue;
    lines += text("  not chosen: ", choice->kernel, ": ", choice->refusal, "\n");
  }
  lines += call.is_fallback != 0 || step.is_fallback != 0
               ? text("  fallback: yes, to ", name_of(call.kernel_device), "\n")
               : "  fallback: no\n";
  if (Items(call.copies).size() == 0) lines += "  copies: none\n";
  for (const od_copy_note* copy : Items(call.copies)) {
    lines += text("  copy: ", copy->argument, ": ", route(copy->bytes, copy->from, copy->to), " (",
                  copy->reason, ")\n");
  }
  for (const od_count* count : Items(call.counts))
    lines += text("  count: ", count->amount, " ", count->what, "\n");
  for (const od_shape* result : Items(step.results)) {
    lines += text("  output: ", name_of(result->dtype), " ",
                  shape_text(Dims(result->dims, result->ndim)), "\n");
  }
  return lines;
}

}  // namespace

std::string explain_run(const od_graph_plan& plan, std::string_view file) {
  std::string lines;
  for (const od_graph_step* step : Items(plan.steps)) {
    if (step->kind == OD_STEP_TRANSFER) {
      lines += explain_transfer(step->reason, step->bytes, step->from, step->device);
    } else if (step->kind == OD_STEP_SHAPES) {
      lines += text(step->name, " finds its shapes, and crops later\n");
    } else if (step->call != nullptr) {
      lines += explain_node(*step, plan.device, file);
    }
  }
  return lines;
}

std::string explain_transfer(std::string_view what, uint64_t bytes, DLDevice from, DLDevice to) {
  return text(same(to, kCpu) ? "download " : "upload ", what, ": ", route(bytes, from, to), "\n");
}

}  // namespace od::cli
