#include "dispatch/call_report.hpp"

#include <opdock/cpp/dtype.hpp>
#include <utility>

namespace od::rt {

CallReport::CallReport() : od_explanation(sized<od_explanation>()) {
  kernel = "";
  choices = choice_list_.data();
  copies = copy_list_.data();
  is_complete = 1;
  list_counts();
}

const char* CallReport::keep(std::string text) {
  return texts_.emplace_back(std::move(text)).c_str();
}

void CallReport::note_kernel(const char* name, std::string refusal) {
  name = keep(name);
  if (refusal.empty()) kernel = name;
  choices_.push_back(
      {sizeof(od_kernel_choice), name, refusal.empty() ? nullptr : keep(std::move(refusal))});
  choice_list_.insert(choice_list_.end() - 1, &choices_.back());
  choices = choice_list_.data();
}

void CallReport::note_copy(std::string argument, const char* reason, DLDevice from, DLDevice to,
                           int64_t bytes) {
  bytes_copied += bytes;
  for (od_copy_note& note : copies_) {
    if (note.argument == argument && note.reason == reason && same(note.from, from)) {
      note.bytes += bytes;
      return;
    }
  }
  copies_.push_back({sizeof(od_copy_note), keep(std::move(argument)), reason, from, to,
                     static_cast<uint64_t>(bytes)});
  copy_list_.insert(copy_list_.end() - 1, &copies_.back());
  copies = copy_list_.data();
}

void CallReport::add(const CallReport& other) {
  kernel_calls += other.kernel_calls;
  is_fallback |= other.is_fallback;
  counted.add(other.counted);
  list_counts();
  for (const od_copy_note& note : other.copies_) {
    note_copy(note.argument, note.reason, note.from, note.to, static_cast<int64_t>(note.bytes));
  }
}

}  // namespace od::rt
