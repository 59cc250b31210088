// The consumer's side of one epoch.
#pragma once

#include "loader/pipeline.hpp"
#include "support/stopwatch.hpp"

struct od_pass {};

namespace od::rt {

class Pass : public od_pass {
 public:
  explicit Pass(Loader& loader);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() { finish(Progress::Exit::kLeft); }

  [[nodiscard]] const Loader& loader() const { return *loader_; }

  bool wait(double seconds);
  // Null at the end, and after a failure.
  std::unique_ptr<Batch> next();

 private:
  void begin_waiting();
  std::unique_ptr<Batch> take();
  void finish(Progress::Exit exit, double consuming = 0) noexcept;

  const Ref<Loader> loader_;
  const Loader::Start start_;
  std::shared_ptr<Pipeline> pipeline_;  // null once it has ended
  Stopwatch stopwatch_;
  std::optional<double> consuming_;  // set while the consumer waits
  bool is_first_ = true;
};

}  // namespace od::rt
