// A finished graph.
#pragma once

#include "graph/schedule.hpp"
#include "support/growing_list.hpp"

struct od_graph {};

namespace od::rt {

class Graph final : public od_graph, public RefCounted {
 public:
  explicit Graph(Definition definition);

  [[nodiscard]] const Definition& definition() const { return definition_; }
  // The same, as it is run.
  [[nodiscard]] const Definition& optimised() const { return optimised_; }
  [[nodiscard]] const od_op_desc& desc() const { return desc_; }

  // For all of its operators with OD_OP_SERIAL, which may share state.
  [[nodiscard]] SerialLock& serial_lock() const { return serial_lock_; }

  // The device of a run that names none.
  [[nodiscard]] Device& default_device(std::span<Device* const> inputs) const;

  // Both are made on first use, and last as long as the graph.
  const Schedule& schedule(const RunDevices& devices) const;
  const std::string& json() const;

 private:
  void describe();

  const Definition definition_, optimised_;
  std::vector<od_arg_desc> arguments_;
  std::vector<const od_arg_desc*> lists_;  // the inputs, NULL, the outputs, NULL
  od_op_desc desc_ = sized<od_op_desc>();
  mutable SerialLock serial_lock_;
  mutable GrowingList<Schedule> schedules_;
  mutable GrowingList<std::string> texts_;
};

}  // namespace od::rt
