// Brings a call's inputs to where the kernel runs, in a layout that it takes.
#pragma once

#include "dispatch/inputs.hpp"
#include "dispatch/plan.hpp"

namespace od::rt {

class Staging {
 public:
  Staging(Plan& plan, Inputs& inputs) : plan_(plan), inputs_(inputs), copies_(&plan.arena) {}

  // Before the shape rule. They are readable on return.
  void stage_host_inputs();
  // Once there is a kernel. What comes to the host is only queued.
  void stage_other_inputs();
  // Waits, once a stream, for what is on its way to the host.
  void wait();

 private:
  void stage(int index, Operand& operand, Device& target, const char* why_moved);

  Plan& plan_;
  Inputs& inputs_;
  std::pmr::vector<TensorPtr> copies_;
  Queue* arriving_ = nullptr;
};

}  // namespace od::rt
