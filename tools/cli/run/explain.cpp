#include "run/explain.hpp"

#include "failure.hpp"

namespace od::cli {
namespace {

std::string route(uint64_t bytes, DLDevice from, DLDevice to) {
  return text(count_of(bytes, "byte"), ", ", name_of(from), " -> ", name_of(to));
}

}  // namespace

std::string explain_step(const Step& step, std::string_view file, const od_explanation& account,
                         std::span<const Tensor> outputs) {
  std::string lines =
      text(step.name(), file.empty() ? "" : " of ", file, " on ", name_of(account.device), "\n");
  lines += text("  kernel: ", account.kernel,
                account.kernel_calls == 1 ? "" : text(" (", account.kernel_calls, " calls)"), "\n");
  for (const od_kernel_choice* choice : Items(account.choices)) {
    if (choice->refusal == nullptr) continue;
    lines += text("  not chosen: ", choice->kernel, ": ", choice->refusal, "\n");
  }
  lines += account.is_fallback != 0
               ? text("  fallback: yes, to ", name_of(account.kernel_device), "\n")
               : "  fallback: no\n";
  if (Items(account.copies).size() == 0) lines += "  copies: none\n";
  for (const od_copy_note* copy : Items(account.copies)) {
    lines += text("  copy: ", copy->argument, ": ", route(copy->bytes, copy->from, copy->to), " (",
                  copy->reason, ")\n");
  }
  for (size_t at = 0; at < outputs.size(); ++at) {
    lines += text("  output '", step.outputs[at].arg->name, "': ", name_of(outputs[at].dtype()),
                  " ", shape_text(outputs[at].shape()), "\n");
  }
  return lines;
}

std::string explain_transfer(std::string_view what, View tensor, DLDevice to) {
  return text(same(to, kCpu) ? "download " : "upload ", what, ": ",
              route(static_cast<uint64_t>(tensor.bytes()), tensor.device(), to), "\n");
}

}  // namespace od::cli
