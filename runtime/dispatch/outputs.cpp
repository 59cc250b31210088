#include "dispatch/outputs.hpp"

#include <algorithm>

#include "tensor/batches.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

bool matches(View tensor, const Shape& shape) {
  return same(tensor.dtype(), shape.dtype) && std::ranges::equal(tensor.shape(), shape.extents());
}

[[noreturn]] void refuse_given(const std::string& label, int64_t sample, View tensor,
                               const Shape& shape) {
  fail_sample(same(tensor.dtype(), shape.dtype) ? OD_ERROR_VALUE : OD_ERROR_TYPE, sample, label,
              " is ", describe(Shape(tensor)), "; expected ", describe(shape));
}

}  // namespace

Outputs::Outputs(Plan& plan, od_tensor** tensors, Table<Shape> shapes)
    : plan_(plan),
      tensors_(tensors),
      shapes_(std::move(shapes)),
      slots_(shapes_.rows(), shapes_.columns(), plan.arena) {
  for (int index = 0; index < count(); ++index) {
    od_tensor* const* row = &need(tensors, "outputs") + index * slots_.columns();
    for (int64_t sample = 0; sample < samples(index); ++sample) {
      if ((row[sample] == nullptr) != (row[0] == nullptr)) {
        fail(OD_ERROR_VALUE, label(index), " is given for some samples; give it for all or none");
      }
      if (row[sample] != nullptr) take(index, sample, row[sample], shapes_(index, sample));
    }
  }
  if (slots_.cells().size() > 1) check_distinct();
}

Outputs::~Outputs() {
  bool has_waited = false;
  for (const Slot& slot : slots_.cells()) {
    if (slot.allocated == nullptr) continue;
    // The call failed, and the caller's allocator cannot know what is queued on its memory.
    if (!std::exchange(has_waited, true) && !plan_.device->is_host()) {
      try {
        plan_.queues.on(*plan_.device).fence()->wait_on_host();
      } catch (const std::bad_alloc&) {
        (void)plan_.device->drain();
      } catch (...) {  // NOLINT(bugprone-empty-catch): captured or failed work does not run
      }
    }
    const Foreign ended(slot.allocated);
  }
}

Device& Outputs::home(int index) const {
  return parameter(index).is(OD_ARG_HOST) ? host_device() : *plan_.device;
}

bool Outputs::is_staged(int index) const {
  return !home(index).is_host() && plan_.kernel_device->is_host();
}

void Outputs::take(int index, int64_t sample, const od_tensor* tensor, const Shape& shape) {
  Operand& result = slots_(index, sample).result;
  const char* problem = try_operand(tensor, result, plan_.arena);
  if (problem == nullptr) problem = why_unwritable(result);
  if (problem != nullptr) refuse_tensor(tensor, label(index), problem, sample);
  if (!same(result.info.device, home(index).id())) {
    fail_sample(OD_ERROR_VALUE, sample, label(index), " is on ", device_name(result.info.device),
                parameter(index).is(OD_ARG_HOST) ? ", but it is host-side, and so on "
                                                 : ", but the call is on ",
                home(index).name());
  }
  if (shape.known() && !matches(result.view(), shape)) {
    refuse_given(label(index), sample, result.view(), shape);
  }
}

// Strided outputs may interleave, as the channels of an image do. A compact one has no room to.
void Outputs::check_distinct() {
  std::pmr::vector<const Slot*> given(&plan_.arena);
  for (const Slot& slot : slots_.cells()) {
    if (slot.result && slot.result.info.bytes > 0) given.push_back(&slot);
  }
  std::ranges::sort(given, {}, [](const Slot* slot) { return slot->result.info.low; });
  const auto name = [&](const Slot* slot) {
    const int64_t cell = slot - slots_.cells().data();
    std::string text = label(static_cast<int>(cell / slots_.columns()));
    if (slots_.columns() > 1) text += " of sample " + std::to_string(cell % slots_.columns());
    return text;
  };
  const Slot* previous = nullptr;
  const Slot* furthest = nullptr;
  for (const Slot* slot : given) {
    const TensorInfo& info = slot->result.info;
    for (const Slot* other : {previous, furthest}) {
      if (other == nullptr) continue;
      const TensorInfo& earlier = other->result.info;
      if (earlier.overlaps(info) && (earlier.compact || info.compact || earlier.low == info.low)) {
        fail(OD_ERROR_VALUE, "two of the given outputs overlap: ", name(std::min(slot, other)),
             " and ", name(std::max(slot, other)));
      }
    }
    previous = slot;
    if (furthest == nullptr || info.high > furthest->result.info.high) furthest = slot;
  }
}

Lists<const od_tensor> Outputs::given(bool by_sample) {
  return {slots_, by_sample, [](const Slot& slot) { return slot.result.tensor; }, plan_.arena};
}

Lists<const od_tensor> Outputs::for_kernel(bool by_sample) {
  return {slots_, by_sample, [](const Slot& slot) { return slot.work.tensor; }, plan_.arena};
}

Operand Outputs::as_given(int index) const {
  const Operand& work = slots_(index, 0).work;
  return work.tensor == tensors_[index * slots_.columns()] ? work : Operand();
}

bool Outputs::all_exist() const {
  return std::ranges::all_of(slots_.cells(),
                             [](const Slot& slot) { return static_cast<bool>(slot.work); });
}

bool Outputs::needs_memory() const {
  for (int index = 0; index < count(); ++index) {
    if (!slots_(index, 0).result && !home(index).is_host())
      return plan_.options.allocate == nullptr;
  }
  return false;
}

bool Outputs::awaits_lengths() const {
  for (int index = 0; index < count(); ++index) {
    if (is_shortened(index)) return true;
  }
  return false;
}

void Outputs::use_given(Queue& queue) const {
  for (const Slot& slot : slots_.cells()) queue.use(slot.result.storage, Access::kWrite);
}

void Outputs::open(Inputs& inputs) {
  inputs_ = &inputs;
  for (int index = 0; index < count(); ++index) {
    if (plan_.is_dry()) {
      explain(index);
      continue;
    }
    if (plan_.has(OD_KERNEL_MAKES_OUTPUTS)) continue;
    if (is_shortened(index)) {
      for (int64_t sample = 0; sample < samples(index); ++sample) {
        if (!shapes_(index, sample).known() || shapes_(index, sample).ndim == 0)
          fail_sample(OD_ERROR_PLUGIN, sample, label(index),
                      " has a length, but no shape with rows");
        make_stand_in(index, sample, "only some of its rows count");
      }
      continue;
    }
    if (!slots_(index, 0).result) make_results(index);
    for (int64_t sample = 0; sample < samples(index); ++sample) {
      if (shapes_(index, sample).known()) make_work(index, sample);
    }
  }
}

void Outputs::call_allocator(int index, int64_t sample) {
  const Shape& shape = shapes_(index, sample);
  od_allocation request{sizeof(od_allocation), &shape, home(index).id(), sample, index, 0, nullptr};
  od_tensor* tensor = nullptr;
  const od_status status = plan_.options.allocate(plan_.options.allocate_data, &request, &tensor);
  const bool has_reason = request.message != nullptr;
  if (status != OD_OK || tensor == nullptr) {
    fail_sample(status != OD_OK ? status : OD_ERROR_MEMORY, sample,
                "the caller's allocator did not make ", label(index), " (", describe(shape), ")",
                has_reason ? ": " : "", has_reason ? request.message : "");
  }
  slots_(index, sample).allocated = tensor;
}

bool Outputs::will_adjoin(int index) {
  const std::span<const Shape> shapes(&shapes_(index, 0), static_cast<size_t>(samples(index)));
  return plan_.options.allocate == nullptr && are_uniform(shapes);
}

void Outputs::make_results(int index) {
  const std::span<const Shape> shapes(&shapes_(index, 0), static_cast<size_t>(samples(index)));
  if (plan_.options.allocate != nullptr || !std::ranges::all_of(shapes, &Shape::known)) {
    for (int64_t sample = 0; sample < samples(index); ++sample) {
      if (!shapes[sample].known()) continue;
      if (plan_.options.allocate != nullptr) call_allocator(index, sample);
      make_result(index, sample);
    }
    return;
  }
  const auto keep = [&](int64_t sample, TensorPtr tensor) {
    Slot& slot = slots_(index, sample);
    slot.made = std::move(tensor);
    slot.result = slot.made->operand();
  };
  if (OutputPolicy* policy = plan_.context.output_policy;
      policy != nullptr && parameter(index).length < 0) {
    std::vector<TensorPtr> provided = policy->provide(index, home(index), shapes);
    for (int64_t sample = 0; sample < std::ssize(provided); ++sample)
      keep(sample, std::move(provided[sample]));
    if (!provided.empty()) return;
  }
  const Packing packing(shapes);
  const Ref<Storage> storage =
      allocate_storage(plan_.queues, home(index), Memory::kDevice, packing.bytes());
  packing.each([&](int64_t sample, int64_t offset) {
    keep(sample, std::make_unique<Tensor>(storage, offset, shapes[sample], home(index).id()));
  });
}

void Outputs::make_result(int index, int64_t sample) {
  Slot& slot = slots_(index, sample);
  if (slot.allocated != nullptr) {
    take(index, sample, slot.allocated, shapes_(index, sample));
  } else {
    slot.made = make_tensor(plan_.queues, home(index), shapes_(index, sample));
    slot.result = slot.made->operand();
  }
}

const char* Outputs::why_stand_in(int index, int64_t sample, const Operand& result) {
  if (is_staged(index)) return reason::kFallback;
  if (const char* unfit = plan_.why_unfit(parameter(index), result.info)) return unfit;
  if (slots_(index, sample).made) return nullptr;
  if (!overlaps_) overlaps_.emplace(plan_.op, *inputs_, plan_.arena);
  const Overlaps::Kind overlap = overlaps_->of(result, sample);
  const bool safe = overlap == Overlaps::Kind::kNone ||
                    (overlap == Overlaps::Kind::kInPlace &&
                     (parameter(index).is(OD_ARG_UPDATES) ? is_only_its_input(index, sample, result)
                                                          : plan_.has(OD_KERNEL_IN_PLACE)));
  return safe ? nullptr : reason::kOverlap;
}

bool Outputs::is_only_its_input(int index, int64_t sample, const Operand& result) const {
  for (int at = 0; at < inputs_->count(); ++at) {
    const Operand& input = (*inputs_)(at, sample);
    if (at != parameter(index).like && input && input.info.overlaps(result.info)) return false;
  }
  return true;
}

void Outputs::make_stand_in(int index, int64_t sample, const char* why) {
  Slot& slot = slots_(index, sample);
  slot.stand_in = make_tensor(plan_.queues, home(index), shapes_(index, sample),
                              is_staged(index) ? Memory::kPinned : Memory::kDevice);
  slot.work = slot.stand_in->operand();
  plan_.note_copy(plan_.op.outputs(), index, why, slot.work.info.device, home(index).id(),
                  slot.work.info.bytes);
  if (!slot.work.is_on_host()) plan_.queues.on(home(index)).use(slot.work.storage, Access::kWrite);
}

void Outputs::make_work(int index, int64_t sample) {
  Slot& slot = slots_(index, sample);
  if (const char* why = why_stand_in(index, sample, slot.result))
    return make_stand_in(index, sample, why);
  slot.work = slot.result;
  if (!slot.work.is_on_host()) plan_.queues.on(home(index)).use(slot.work.storage, Access::kWrite);
}

void Outputs::start_updates() {
  for (int index = 0; index < count(); ++index) {
    for (int64_t sample = 0; parameter(index).is(OD_ARG_UPDATES) && sample < samples(index);
         ++sample) {
      const Operand &work = slots_(index, sample).work,
                    &input = (*inputs_)(parameter(index).like, sample);
      if (work.info.bytes == 0 || same_elements(work.view(), input.view())) continue;
      copy(plan_.queues, work, input);
      plan_.note_copy(plan_.op.outputs(), index, "it is not the input that it updates",
                      input.info.device, work.info.device, work.info.bytes);
    }
  }
}

// The results are made only now, and the stand-ins are cut to their rows.
void Outputs::shorten(int index) {
  const int length = parameter(index).length;
  for (int64_t sample = 0; sample < samples(index); ++sample) {
    Slot& slot = slots_(index, sample);
    const Operand& count = slots_(length, sample).work;
    if (!same(count.view().dtype(), dtype_of<int64_t>()) || count.view().size() != 1)
      fail(OD_ERROR_PLUGIN, label(length), " is a length, but is not one int64");
    const int64_t rows = *View(copy_to(plan_.queues, host_device(), count)->get()).data<int64_t>();
    Shape& shape = shapes_(index, sample);
    if (rows < 0 || rows > shape.dims[0]) {
      fail_sample(OD_ERROR_PLUGIN, sample, "the kernel gave ", label(index), " ", rows,
                  " rows; expected 0 to ", shape.dims[0]);
    }
    shape.dims[0] = rows;
    slot.stand_in =
        std::make_unique<Tensor>(Ref<Storage>(slot.work.storage), 0, shape, slot.work.info.device);
    slot.work = slot.stand_in->operand();
  }
  make_results(index);
}

// What `open` would copy, without making anything.
void Outputs::explain(int index) {
  if (!plan_.report) return;
  const bool uniform = will_adjoin(index);
  for (int64_t sample = 0; sample < samples(index); ++sample) {
    const Shape& shape = shapes_(index, sample);
    const Operand& result = slots_(index, sample).result;
    if (!shape.known() || plan_.has(OD_KERNEL_MAKES_OUTPUTS) || is_shortened(index))
      plan_.report->is_complete = 0;
    if (!shape.known() && !result) continue;
    TensorInfo fresh{};
    fresh.bytes = result ? result.info.bytes : bytes_of(shape);
    fresh.first = uniform ? sample * fresh.bytes : 0;
    fresh.compact = fresh.aligned = true;
    const char* why =
        is_staged(index) ? reason::kFallback : plan_.why_unfit(parameter(index), fresh);
    if (result) why = why_stand_in(index, sample, result);
    if (why == nullptr) continue;
    const DLDevice from = (is_staged(index) ? host_device() : home(index)).id();
    plan_.note_copy(plan_.op.outputs(), index, why, from, home(index).id(), fresh.bytes);
  }
}

void Outputs::confirm_shape(int index, int64_t sample, const Shape& shape) {
  Shape& known = shapes_(index, sample);
  if (known.known() && !same_shapes(known, shape)) {
    fail(OD_ERROR_VALUE, "the kernel made ", label(index), " as ", describe(shape),
         ", but the shape rule says ", describe(known));
  }
  const Operand& given = slots_(index, sample).result;
  if (given && !matches(given.view(), shape))
    refuse_given(label(index), sample, given.view(), shape);
  known = shape;
}

const od_tensor* Outputs::allocate(int index, int64_t sample, const Shape& shape,
                                   DeferringMutex& mutex) {
  confirm_shape(index, sample, shape);
  const Slot& slot = slots_(index, sample);
  if (!slot.result && plan_.options.allocate != nullptr) call_allocator(index, sample);
  const std::scoped_lock lock(mutex);
  if (!slot.result) make_result(index, sample);
  make_work(index, sample);
  return slot.work.tensor;
}

const od_tensor* Outputs::set(int index, int64_t sample, Foreign foreign, DeferringMutex& mutex) {
  Slot& slot = slots_(index, sample);
  Arena arena;
  Operand handed;
  try {
    handed = foreign.operand("", arena);
  } catch (const Error& error) {
    fail(error.code(), "the kernel's ", label(index), error.what());
  }
  const Shape shape(handed.view());
  const TensorInfo& info = handed.info;
  const Device& expected = parameter(index).is(OD_ARG_HOST) ? host_device() : *plan_.kernel_device;
  if (!same(info.device, expected.id())) {
    fail(OD_ERROR_VALUE, "the kernel made ", label(index), " on ", device_name(info.device),
         "; expected ", expected.name());
  }
  confirm_shape(index, sample, shape);

  // The caller is promised a compact tensor of its own, which it may write.
  const bool may_pass_on = !slot.result && plan_.options.allocate == nullptr && !is_staged(index) &&
                           info.compact && info.aligned && !handed.is_read_only();
  // It ends after the locks, and on a device after the copy that is queued from it.
  TensorPtr tensor;
  if (may_pass_on || !expected.is_host()) {
    tensor = std::move(foreign).adopt(&plan_.op.plugin());
    handed = {tensor->get(), tensor->storage(), tensor->info()};
  }
  if (may_pass_on && handed.storage->is_owned() && info.plain) {
    const std::scoped_lock lock(mutex);
    if (!overlaps_) overlaps_.emplace(plan_.op, *inputs_, plan_.arena);
    if (overlaps_->of(handed, sample) == Overlaps::Kind::kNone) {
      if (!expected.is_host()) plan_.queues.on(*plan_.device).use(handed.storage, Access::kWrite);
      slot.made = std::move(tensor);
      slot.result = slot.work = handed;
      return handed.tensor;
    }
  }
  allocate(index, sample, shape, mutex);
  const std::scoped_lock lock(mutex);
  copy(plan_.queues, slot.work, handed);
  plan_.note_copy(plan_.op.outputs(), index, reason::kHandedOver, info.device,
                  slot.work.info.device, info.bytes);
  return slot.work.tensor;
}

void Outputs::close() {
  for (int index = 0; index < count(); ++index) {
    for (int64_t sample = 0; sample < samples(index); ++sample) {
      const View work = slots_(index, sample).work.view();
      if (!work) fail_sample(OD_ERROR_PLUGIN, sample, "the kernel did not make ", label(index));
      const View first = slots_(index, 0).work.view();
      if (!same(work.dtype(), first.dtype()) || work.rank() != first.rank()) {
        refuse_mixed(label(index), sample, Shape(work), Shape(first));
      }
    }
  }
  for (int index = 0; plan_.op.outputs().any_has_length() && index < count(); ++index) {
    if (is_shortened(index)) shorten(index);
  }
  for (const Slot& slot : slots_.cells()) {
    if (!slot.stand_in) continue;
    if (slot.work.is_on_host() && !slot.result.is_on_host()) {
      queue_transfer(plan_.queues, Direction::kToDevice, slot.work, slot.result);
    } else {
      copy(plan_.queues, slot.result, slot.work);
    }
  }
}

void Outputs::publish() noexcept {
  od_tensor** target = tensors_;
  for (Slot& slot : slots_.cells()) {
    if (slot.made) *target = Tensor::give(std::move(slot.made));
    if (slot.allocated != nullptr) *target = std::exchange(slot.allocated, nullptr);
    ++target;
  }
}

}  // namespace od::rt
