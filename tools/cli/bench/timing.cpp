#include "bench/timing.hpp"

#include <chrono>

#include "cases/elements.hpp"

namespace od::cli {
namespace {

using Clock = std::chrono::steady_clock;

// More than any processor's or GPU's last cache holds.
constexpr int64_t kColdBytes = int64_t{512} << 20;
constexpr int64_t kMostSets = 64;
constexpr int64_t kFewestCalls = 8;  // so that the gap at a round's start counts for little
constexpr size_t kMostRounds = 41;
constexpr auto kEnoughTime = std::chrono::seconds(1);

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

constexpr od_random_key kKey{sizeof(od_random_key), 0, 0, 0, nullptr, nullptr};

}  // namespace

Timing::Timing(const Operator& op, DLDevice device, const Case& spec, int64_t batch_size)
    : prepared_(op, spec.attrs, &device),
      device_(device),
      stream_(device),
      batch_size_(batch_size * std::ssize(spec.samples)),
      input_cells_(spec.samples.front().size() * batch_size_) {
  const od_op_desc& desc = op.desc();
  if (input_cells_ > 0 && desc.inputs[0] == nullptr)
    fail(OD_ERROR_TYPE, desc.name, " takes no inputs");
  Random random(0);
  std::vector<Tensor> models(input_cells_ + Items(desc.outputs).size() * batch_size_);
  for (size_t cell = 0; cell < input_cells_; ++cell) {
    const od_arg_desc& argument = argument_at(desc.inputs, cell / batch_size_);
    const size_t sample = cell % batch_size_;
    const InputSpec& input = spec.samples[sample % spec.samples.size()][cell / batch_size_];
    if (!input.is_given() || (sample > 0 && has_flag(argument, OD_ARG_PER_BATCH))) continue;
    const bool is_host = has_flag(argument, OD_ARG_HOST);
    models[cell] = make_elements(input, random, is_host ? Data::kSmall : Data::kAny)
                       .to(is_host ? kCpu : device, stream_.get());
    bytes_ += has_flag(argument, OD_ARG_SHAPE_ONLY) ? 0 : models[cell].bytes();
  }

  // The first call makes the outputs, whose shapes only the kernel may know.
  add_set(models);
  od_explanation* explanation = nullptr;
  RunOptions options;
  options.explanation = &explanation;
  call(sets_[0], options);
  explanation_.reset(explanation);
  for (size_t cell = input_cells_; cell < models.size(); ++cell) {
    models[cell] = Tensor(sets_[0].pointers[cell]);
    bytes_ += models[cell] ? models[cell].bytes() : 0;
  }
  stream_.synchronize();
  sets_.clear();

  const int64_t sets =
      std::clamp<int64_t>((kColdBytes - 1) / std::max<int64_t>(bytes_, 1) + 1, 1, kMostSets);
  for (int64_t set = 0; set < sets; ++set) add_set(models);
  calls_ = same(device, kCpu) ? sets : std::max(sets, kFewestCalls);
  copy_from_ = make_elements({dtype_of<uint64_t>(), {kColdBytes / 16}, {}}, random, Data::kAny)
                   .to(device, stream_.get());
  copy_to_ = Tensor::empty(Shape(copy_from_), device, stream_.get());
}

void Timing::add_set(const std::vector<Tensor>& models) {
  Set& set = sets_.emplace_back();
  set.lent.resize(models.size());
  for (size_t cell = 0; cell < models.size(); ++cell) {
    const size_t first = cell - cell % batch_size_;
    if (!models[cell]) {
      set.pointers.push_back(cell < input_cells_ && cell > first ? set.pointers[first] : nullptr);
      continue;
    }
    set.lent[cell] =
        *set.owners.emplace_back(models[cell].to(models[cell].device(), stream_.get())).get();
    set.lent[cell].deleter = nullptr;
    // An operator that keeps its inputs would have to copy lent ones.
    const bool is_kept = (prepared_.desc().flags & OD_OP_RETAINS) != 0;
    set.pointers.push_back(is_kept ? const_cast<od_tensor*>(set.owners.back().get())
                                   : &set.lent[cell]);
  }
}

void Timing::call(Set& set, RunOptions options) {
  options.stream = stream_.get();
  options.key = &kKey;
  const auto count = [this](size_t cells) { return static_cast<int32_t>(cells / batch_size_); };
  check(od_run_batch(prepared_.get(), batch_size_, set.pointers.data(), count(input_cells_),
                     set.pointers.data() + input_cells_, count(set.pointers.size() - input_cells_),
                     &options));
}

void Timing::flush_cache() {
  check(od_tensor_copy(copy_to_.get(), copy_from_.get(), stream_.get()));
}

void Timing::run_round() {
  for (int64_t done = 0; done < calls_; ++done) call(sets_[done % sets_.size()], {});
}

// A pause at the start lets the host queue the whole round before the device begins it.
Seconds Timing::time_rounds(int64_t calls, const std::function<void()>& before,
                            const std::function<void()>& round) {
  round();
  stream_.synchronize();
  auto start = Clock::now();
  round();
  const double queueing = std::min(2 * seconds_since(start) + 1e-4, 0.02);
  std::vector<double> times;
  for (start = Clock::now();
       times.size() < 3 || (times.size() < kMostRounds && Clock::now() - start < kEnoughTime);) {
    check(od_stream_delay(stream_.get(), static_cast<uint32_t>(queueing * 1e6)));
    before();
    const Timestamp begin(stream_.get());
    round();
    times.push_back(Timestamp(stream_.get()).seconds_since(begin) / static_cast<double>(calls));
  }
  std::ranges::sort(times);
  return {times[times.size() / 2], times.front(), times.back()};
}

// A round uses each set once, or so many bytes that the first have left the cache by its end.
Seconds Timing::measure() {
  const bool fills_cache = bytes_ * std::ssize(sets_) >= kColdBytes;
  return time_rounds(
      calls_, [&] { fills_cache ? void() : flush_cache(); }, [this] { run_round(); });
}

double Timing::copy_bytes_per_second() {
  const int64_t calls = same(device_, kCpu) ? 1 : kFewestCalls;
  const auto copies = [&] {
    for (int64_t done = 0; done < calls; ++done) flush_cache();
  };
  return static_cast<double>(kColdBytes) / time_rounds(calls, [] {}, copies).median;
}

}  // namespace od::cli
