#include "check/guarded_run.hpp"

#include <cstring>
#include <map>

#include "check/fresh_memory.hpp"

namespace od::cli {
namespace {

bool contains(const auto& range, const auto& item) { return std::ranges::count(range, item) != 0; }

}  // namespace

GuardedRun::GuardedRun(const Subject& subject, const std::vector<Shape>& shapes,
                       const Arrangement& how)
    : subject_(subject),
      memory_fill_(how.memory_fill),
      stream_(subject.device()),
      inputs_(subject.inputs().size()),
      outputs_(shapes.size()) {
  const auto make = [&](const Shape& shape, const od_arg_desc& argument, bool is_input) {
    return std::make_shared<Placed>(
        shape, how.place ? how.place(shape, is_input) : Placement::compact(shape.extents()),
        subject.home(argument), is_input ? how.input_fill : how.output_fill);
  };
  for (size_t cell = 0; cell < inputs_.size(); ++cell) {
    if (const Tensor& elements = subject.inputs()[cell]) {
      inputs_[cell] = make(Shape(elements), subject.input(cell), true);
      inputs_[cell]->set(elements);
    }
    const bool is_shared = has_flag(subject.input(cell), OD_ARG_PER_BATCH);
    const auto& placed = inputs_[is_shared ? cell - cell % subject.batch_size() : cell];
    input_list_.push_back(placed ? placed->get() : nullptr);
  }
  for (size_t cell = 0; cell < outputs_.size(); ++cell) {
    if (shapes[cell].known() && how.in_place_from) {
      outputs_[cell] = input_for(cell, shapes[cell], *how.in_place_from);
    }
    if (shapes[cell].known() && !outputs_[cell]) {
      outputs_[cell] = make(shapes[cell], subject.output(cell), false);
    }
    output_list_.push_back(outputs_[cell] ? outputs_[cell]->get() : nullptr);
  }
}

std::shared_ptr<Placed> GuardedRun::input_for(size_t cell, const Shape& shape, size_t from) const {
  const size_t samples = subject_.batch_size();
  for (size_t step = 0; step < inputs_.size(); step += samples) {
    const size_t at = (from * samples + step + cell % samples) % inputs_.size();
    if (!inputs_[at] || contains(outputs_, inputs_[at])) continue;
    const View input = inputs_[at]->get();
    if (!has_flag(subject_.input(at), OD_ARG_PER_BATCH | OD_ARG_SHAPE_ONLY) &&
        same(input.device(), subject_.home(subject_.output(cell))) &&
        same(input.dtype(), shape.dtype) && std::ranges::equal(input.shape(), shape.extents())) {
      return inputs_[at];
    }
  }
  return nullptr;
}

bool GuardedRun::is_output(size_t input_cell) const {
  return inputs_[input_cell] && contains(outputs_, inputs_[input_cell]);
}

Tensors GuardedRun::inputs() const {
  Tensors all(inputs_.size());
  for (size_t cell = 0; cell < all.size(); ++cell) {
    if (inputs_[cell]) all[cell] = inputs_[cell]->elements_in(inputs_[cell]->image());
  }
  return all;
}

GuardedRun::Blocks GuardedRun::distinct(bool on_host) const {
  Blocks found;
  for (const Blocks* list : {&inputs_, &outputs_}) {
    for (const auto& placed : *list) {
      if (placed && same(placed->block().device(), kCpu) == on_host && !contains(found, placed)) {
        found.push_back(placed);
      }
    }
  }
  return found;
}

void GuardedRun::synchronize() const {
  const od_stream other{sizeof(od_stream), subject_.device(), nullptr, 0};
  stream_.synchronize();
  check(od_stream_synchronize(&other));
}

void GuardedRun::send() {
  queue_images();
  synchronize();
}

void GuardedRun::launch() {
  const auto call = [this] { subject_.launch(input_list_, output_list_, RunOptions(stream())); };
  if (memory_fill_) return with_fresh_memory(*memory_fill_, call);
  call();
}

void GuardedRun::queue_images() {
  for (const bool on_host : {true, false}) {
    for (const auto& placed : distinct(on_host)) {
      check(od_tensor_copy(placed->block().get(), placed->image().get(), stream()));
    }
  }
}

void GuardedRun::zero(const Blocks& blocks) {
  for (const auto& placed : blocks) {
    const Tensor zeros = Tensor::empty(Shape(placed->image()));
    std::memset(zeros.data(), 0, zeros.bytes());
    check(od_tensor_copy(placed->block().get(), zeros.get(), stream()));
  }
}

Tensors GuardedRun::collect() {
  synchronize();
  for (size_t cell = 0; cell < inputs_.size(); ++cell) {
    if (!inputs_[cell] || contains(outputs_, inputs_[cell])) continue;
    if (const auto change = inputs_[cell]->change_in(fetch(inputs_[cell]->block()), false)) {
      throw Verdict{Kind::kInputChanged, text(subject_.label("input", subject_.input(cell), cell),
                                              " is changed at ", *change)};
    }
  }
  Tensors results(outputs_.size());
  for (size_t cell = 0; cell < outputs_.size(); ++cell) {
    if (!outputs_[cell]) continue;
    const Tensor copy = fetch(outputs_[cell]->block());
    if (const auto change = outputs_[cell]->change_in(copy, true)) {
      throw Verdict{
          Kind::kWritesOutside,
          text(subject_.label("output", subject_.output(cell), cell), " is written at ", *change)};
    }
    results[cell] = outputs_[cell]->elements_in(copy);
  }
  return results;
}

Tensors GuardedRun::run_late(std::chrono::microseconds pause) {
  // The first run loads the kernel and fills the pools, which may wait for the whole device.
  (void)run();
  send();
  const Blocks remote = distinct(false);
  std::map<const Placed*, Tensor> aside;
  for (const auto& placed : remote)
    aside[placed.get()] = placed->block().to(subject_.device(), stream());
  zero(remote);
  stream_.synchronize();

  check(od_stream_delay(stream(), static_cast<uint32_t>(pause.count())));
  for (const auto& placed : remote) {
    check(od_tensor_copy(placed->block().get(), aside[placed.get()].get(), stream()));
  }
  launch();
  for (const auto& placed : distinct(true)) {
    if (!contains(outputs_, placed)) zero({placed});
  }
  for (const auto& placed : remote) {
    check(od_tensor_copy(aside[placed.get()].get(), placed->block().get(), stream()));
  }

  Tensors results(outputs_.size());
  for (size_t cell = 0; cell < outputs_.size(); ++cell) {
    if (const Placed* placed = outputs_[cell].get()) {
      results[cell] =
          placed->elements_in(fetch(aside.contains(placed) ? aside[placed] : placed->block()));
    }
  }
  synchronize();
  return results;
}

Tensors GuardedRun::run_captured() {
  (void)run();
  zero(distinct(false));
  stream_.synchronize();
  const Capture capture(stream(), [this] { launch(); });
  synchronize();
  // Twice, since a first replay may pass on what the capture left behind.
  for (int replay = 0; replay < 2; ++replay) {
    queue_images();
    capture.launch(stream());
  }
  return collect();
}

}  // namespace od::cli
