// Gathers what a call chose and copied, as an od_explanation.
#pragma once

#include <opdock/options.h>

#include <deque>
#include <string>
#include <vector>

#include "support/counts.hpp"

namespace od::rt {

class CallReport : public od_explanation {
 public:
  CallReport();

  // An empty refusal is that of the kernel that was chosen.
  void note_kernel(const char* name, std::string refusal);
  // `reason` is static text.
  void note_copy(std::string argument, const char* reason, DLDevice from, DLDevice to,
                 int64_t bytes);
  // Counts in another call of the same operator, on another part of the batch.
  void add(const CallReport& other);
  // After `counted` has changed.
  void list_counts() { counts = counted.list(); }

  Counts counted;

 private:
  const char* keep(std::string text);

  std::deque<std::string> texts_;
  std::deque<od_kernel_choice> choices_;
  std::deque<od_copy_note> copies_;
  std::vector<const od_kernel_choice*> choice_list_{nullptr};
  std::vector<const od_copy_note*> copy_list_{nullptr};
};

}  // namespace od::rt
