// A subject's tensors, each in a guarded block, on a stream of their own.
#pragma once

#include <chrono>
#include <functional>

#include "check/placed.hpp"
#include "check/subject.hpp"

namespace od::cli {

// The usual fill and another one: as floats, a tiny number and a huge one. Each kind of memory has
// its own, so that bytes which a kernel copies from one to another are not taken for untouched.
using Fills = std::array<uint8_t, 2>;
constexpr Fills kInputFills{0x96, 0x69}, kOutputFills{0xA5, 0x5A}, kMemoryFills{0x87, 0x78};

struct Arrangement {
  uint8_t input_fill = kInputFills[0];  // of what lies around the inputs
  uint8_t output_fill = kOutputFills[0];
  // Where each tensor lies; by default compact, at a multiple of 256.
  std::function<Placement(const Shape& shape, bool is_input)> place = nullptr;
  // Each output is the next input that has its dtype and shape, counting round from this one.
  std::optional<size_t> in_place_from = {};
  // What the kernel finds in host memory that it allocates, and in host scratch.
  std::optional<uint8_t> memory_fill = {};
};

// Its functions throw a Verdict, or an od::Error.
class GuardedRun {
 public:
  // `shapes` are those of the outputs, for the subject's inputs.
  GuardedRun(const Subject& subject, const std::vector<Shape>& shapes, const Arrangement& how);

  [[nodiscard]] const od_stream* stream() const { return stream_.get(); }
  [[nodiscard]] bool is_output(size_t input_cell) const;
  // As they were placed, which for a stride of zero is not as they were given.
  [[nodiscard]] Tensors inputs() const;

  // Sending and collecting wait for the default stream too, so that work which went there by
  // mistake fails only the test that is meant for it.
  void send();
  void launch();
  // Waits, checks that nothing but the outputs has changed, and returns those.
  [[nodiscard]] Tensors collect();
  [[nodiscard]] Tensors run() {
    send();
    launch();
    return collect();
  }

  // Sends, launches and reads behind a pause on the stream. Work that does not wait for its turn
  // there sees blocks of zeros, and so does work that reads host-side inputs after the call.
  [[nodiscard]] Tensors run_late(std::chrono::microseconds pause);
  // Captures the call on blocks of zeros, and then replays it on the real ones.
  [[nodiscard]] Tensors run_captured();

 private:
  using Blocks = std::vector<std::shared_ptr<Placed>>;

  [[nodiscard]] std::shared_ptr<Placed> input_for(size_t cell, const Shape& shape,
                                                  size_t from) const;
  [[nodiscard]] Blocks distinct(bool on_host) const;
  void queue_images();
  void synchronize() const;
  void zero(const Blocks& blocks);
  // The block itself, if it is on the host.
  [[nodiscard]] Tensor fetch(const Tensor& block) const {
    return same(block.device(), kCpu) ? block : block.to(kCpu, stream());
  }

  const Subject& subject_;
  std::optional<uint8_t> memory_fill_;
  Stream stream_;
  Blocks inputs_, outputs_;  // by cell
  std::vector<const od_tensor*> input_list_;
  std::vector<od_tensor*> output_list_;
};

}  // namespace od::cli
