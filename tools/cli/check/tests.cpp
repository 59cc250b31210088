#include "check/tests.hpp"

#include <chrono>
#include <functional>
#include <future>
#include <latch>
#include <set>

#include "cases/attributes.hpp"
#include "check/compare.hpp"
#include "check/guarded_run.hpp"
#include "check/values.hpp"
#include "failure.hpp"
#include "platform.hpp"

namespace od::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kThreads = 4;
constexpr int64_t kMostLeaked = int64_t{512} << 20;

enum Fill : uint8_t { kUsual, kOther };

[[noreturn]] void skip(const char* reason) { throw Verdict{Kind::kSkipped, reason}; }

class Tests {
 public:
  explicit Tests(const Subject& subject, Effort effort = Effort::kFull)
      : subject_(subject),
        is_brief_(effort == Effort::kBrief),
        shapes_(subject.output_shapes(subject.inputs())) {}

  void plain() const {
    const Tensors first = run_filled(kUsual, kUsual, kUsual);
    const Tensors second = run_filled(kOther, kOther, kOther);
    for (size_t cell = 0; cell < first.size(); ++cell) {
      if (!first[cell]) continue;
      if (const auto left =
              untouched(first[cell], kOutputFills[0], second[cell], kOutputFills[1])) {
        throw Verdict{Kind::kUnwritten, text(label(cell), " is not written in ", *left)};
      }
    }
    if (mismatch(second, first)) {
      expect(run_filled(kUsual, kUsual, kUsual), first, Kind::kVaries, "in a second run");
      expect(run_filled(kUsual, kOther, kUsual), first, Kind::kUnwritten,
             "when it held other values before");
      expect(run_filled(kUsual, kUsual, kOther), first, Kind::kUninitialised,
             "when scratch and new memory hold other values");
      expect(second, first, Kind::kReadsOutside, "when other values lie around the inputs");
    }
    expect(run({}), first, Kind::kVaries, "in a second run");
    if (has_lengths(subject_.desc())) (void)subject_.run_unguarded();
    for (size_t cell = 0; cell < first.size(); ++cell) {
      if (const auto wrong = first[cell] ? improper_bools(first[cell]) : std::nullopt) {
        throw Verdict{Kind::kBool, text(label(cell), " is neither 0 nor 1 in ", *wrong)};
      }
    }
    for (const Subject& other : subject_.by_other_kernels()) compare_with(other, first);
    if (same(subject_.device(), kCpu)) return;
    if (const std::optional<Tensors> reference = on_cpu()) {
      expect(first, *reference, Kind::kMismatch, "beside the CPU's");
    }
  }

  void strides() const {
    if (!subject_.claims(OD_KERNEL_STRIDED)) skip("no kernel claims strides");
    const Tensors expected = run({});
    Random random = subject_.random();
    // The inputs, the outputs, and then both.
    for (int round = 0; round < 4; ++round) {
      std::string chosen;
      const auto place = [&](const Shape& shape, bool is_input) {
        const bool moves = round >= 2 || is_input == (round == 0);
        Placement placement = moves ? Placement::scattered(shape.extents(), random)
                                    : Placement::compact(shape.extents());
        chosen += text(chosen.empty() ? "" : ", ", strides_text(placement.strides));
        return placement;
      };
      GuardedRun strided(subject_, shapes_, {.place = place});
      compare(strided, expected, "with the strides " + chosen);
    }
    repeated_inputs(random);
  }

  void alignment() const {
    const Tensors expected = run({});
    std::set<int64_t> alignments;
    for (const od_kernel_desc* kernel : Items(subject_.desc().kernels)) {
      if (kernel->device_type == subject_.device().device_type)
        alignments.insert(kernel->alignment);
    }
    for (const int64_t alignment : alignments) {
      for (const int moved : {1, 2, 3}) {
        const auto place = [&](const Shape& shape, bool is_input) {
          const int64_t lead = std::max(alignment, item_size(shape.dtype));
          return Placement::compact(shape.extents(), (moved & (is_input ? 1 : 2)) != 0 ? lead : 0);
        };
        GuardedRun shifted(subject_, shapes_, {.place = place});
        compare(
            shifted, expected,
            text("with ", std::array{"", "inputs", "outputs", "all"}.at(moved), " at an offset of ",
                 alignment > 1 ? count_of(alignment, "byte") : "one element"));
      }
    }
  }

  void batch() const {
    try {
      plain();
    } catch (const Verdict& verdict) {
      if ((subject_.desc().flags & OD_OP_WHOLE_BATCH) == 0 || verdict.kind != Kind::kError) throw;
      skip("its samples do not suit each other");
    }
    if (!has_independent_samples()) return;
    expect(run({}), one_by_one([&](size_t sample) { return subject_.only(sample); }), Kind::kBatch,
           "beside that sample alone");
  }

  void variable() const {
    const size_t samples = subject_.batch_size();
    if (samples < 2 || !has_independent_samples()) skip("it needs a batch of independent samples");
    for (const od_attr_desc* attr : Items(subject_.desc().attrs)) {
      if ((attr->flags & OD_ATTR_VARIABLE) == 0) continue;
      const Words values = values_of(*attr);
      std::vector<Subject> singles;
      for (size_t next = 0, tried = 0; singles.size() < samples; ++next, ++tried) {
        if (tried == samples * values.size()) skip("too few values run");
        if (auto one =
                subject_.only(singles.size()).with_constant(*attr, values[next % values.size()]))
          singles.push_back(std::move(*one));
      }
      const Subject varied = subject_.with_values(*attr, singles);
      expect(Tests(varied).run({}), one_by_one([&](size_t sample) { return singles[sample]; }),
             Kind::kVariable, text("with a value of '", attr->name, "' for each sample"));
    }
  }

  void in_place() const {
    const auto updates = [](const od_arg_desc* output) {
      return has_flag(*output, OD_ARG_UPDATES);
    };
    if (!subject_.claims(OD_KERNEL_IN_PLACE) &&
        std::ranges::none_of(Items(subject_.desc().outputs), updates))
      skip("no kernel claims to run in place");
    std::optional<Tensors> expected;
    for (size_t cell = 0; cell < subject_.inputs().size(); cell += subject_.batch_size()) {
      GuardedRun overlapping(subject_, shapes_, {.in_place_from = cell / subject_.batch_size()});
      if (!overlapping.is_output(cell)) continue;
      if (!expected) expected = run({});
      compare(overlapping, *expected,
              text("when input '", subject_.input(cell).name, "' is an output"));
    }
    if (!expected) skip("no output has the dtype and shape of an input");
  }

  void capture() const {
    if ((subject_.kernel().traits & OD_KERNEL_CAPTURE) == 0)
      skip("the kernel does not claim capture");
    for (size_t cell = 0; cell < std::max(subject_.inputs().size(), shapes_.size()); ++cell) {
      const bool has_input = cell < subject_.inputs().size() && subject_.inputs()[cell];
      if ((has_input && has_flag(subject_.input(cell), OD_ARG_HOST)) ||
          (cell < shapes_.size() && has_flag(subject_.output(cell), OD_ARG_HOST))) {
        skip("a host-side argument cannot be captured");
      }
    }
    try {
      (void)Capture(Stream(subject_.device()).get(), [] {});
    } catch (const Error&) {
      skip("the device has no graph capture");
    }
    const Tensors expected = run({});
    expect(GuardedRun(subject_, shapes_, {}).run_captured(), expected, Kind::kCapture,
           "when the graph is replayed");
  }

  void stream() const {
    if (same(subject_.device(), kCpu)) skip("the CPU has no streams");
    const Tensors expected = run({});
    expect(GuardedRun(subject_, shapes_, {}).run_late(is_brief_ ? 4ms : 30ms), expected,
           Kind::kStream, "while the call's stream is busy");
  }

  void threads() const {
    const Tensors alone = run({});
    check(od_set_num_threads(kThreads));
    expect(run({}), alone, Kind::kThreads, text("on ", kThreads, " threads of the pool"));
    check(od_set_num_threads(1));
    if ((subject_.desc().flags & OD_OP_SERIAL) != 0) return;

    std::vector<Subject> subjects;
    subjects.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      const Subject other = subject_.reseeded(thread);
      subjects.push_back(other.runs() ? other : subject_);
    }
    const std::vector<Tests> each(subjects.begin(), subjects.end());
    std::vector<Tensors> expected(kThreads);
    std::ranges::transform(each, expected.begin(),
                           [](const Tests& tests) { return tests.run({}); });
    std::latch ready(kThreads);
    std::array<std::future<void>, kThreads> running;
    for (int thread = 0; thread < kThreads; ++thread) {
      running[thread] = std::async(std::launch::async, [&, thread] {
        ready.arrive_and_wait();
        each[thread].race(expected[thread], is_brief_ ? 4ms : 40ms);
      });
    }
    for (std::future<void>& thread : running) thread.get();
  }

  // One tensor that is kept may be a cache, so only growth counts.
  void leak() const {
    constexpr int kRounds = 4;
    const Tensors expected = has_lengths(subject_.desc()) ? subject_.run_unguarded() : run({});
    struct Held {
      int64_t tensors, bytes;
    };
    const auto held_after = [&](int rounds) {
      for (int round = 0; round < rounds; ++round) {
        const Subject fresh = subject_.on(subject_.device());
        expect(fresh.run_unguarded(), expected, Kind::kVaries, "when the runtime makes it");
      }
      const od_stream used{sizeof(od_stream), subject_.device(), nullptr, 0};
      check(od_stream_synchronize(&used));
      return Held{od_live_tensors(), platform::heap_bytes()};
    };
    const Held first = held_after(kRounds);
    Held before = first, now = held_after(kRounds);
    if (const int64_t grown = now.tensors - first.tensors; grown >= kRounds) {
      throw Verdict{Kind::kLeak,
                    text("each call leaves ", count_of(grown / kRounds, "tensor"), " behind")};
    }
    // Caches of the allocator, a driver or Python fill up in the end. A block takes 32 bytes.
    for (int rounds = kRounds; now.bytes - before.bytes >= 16 * rounds; rounds *= 2) {
      if (rounds == 128 * kRounds || now.bytes - first.bytes > kMostLeaked) {
        throw Verdict{Kind::kLeak,
                      text("each call leaves about ", (now.bytes - before.bytes) / rounds,
                           " bytes of the heap behind")};
      }
      before = std::exchange(now, held_after(2 * rounds));
    }
  }

 private:
  [[nodiscard]] bool has_independent_samples() const {
    return (subject_.desc().flags & OD_OP_WHOLE_BATCH) == 0 &&
           std::ranges::none_of(Items(subject_.desc().outputs), [](const od_arg_desc* output) {
             return has_flag(*output, OD_ARG_PER_BATCH);
           });
  }

  // The batch's results, from a case for each sample.
  [[nodiscard]] Tensors one_by_one(const std::function<Subject(size_t)>& case_of) const {
    const size_t samples = subject_.batch_size();
    Tensors singles(shapes_.size());
    for (size_t sample = 0; sample < samples; ++sample) {
      const Subject one = case_of(sample);
      const Tensors results = Tests(one).run({});
      for (size_t index = 0; index < results.size(); ++index)
        singles[index * samples + sample] = results[index];
    }
    return singles;
  }

  [[nodiscard]] Tensors run(const Arrangement& how) const {
    return GuardedRun(subject_, shapes_, how).run();
  }

  // New memory is filled only on the CPU: a device's comes from pools that no fill reaches.
  [[nodiscard]] Tensors run_filled(Fill inputs, Fill outputs, Fill memory) const {
    Arrangement how{kInputFills[inputs], kOutputFills[outputs]};
    if (same(subject_.device(), kCpu)) how.memory_fill = kMemoryFills[memory];
    return run(how);
  }

  [[nodiscard]] std::string label(size_t cell) const {
    return subject_.label("output", subject_.output(cell), cell);
  }

  static std::string strides_text(Dims strides) {
    std::string all;
    for (const int64_t stride : strides) all += text(all.empty() ? "" : ",", stride);
    return text("[", all, "]");
  }

  [[nodiscard]] std::optional<std::string> mismatch(const Tensors& found,
                                                    const Tensors& expected) const {
    for (size_t cell = 0; cell < found.size(); ++cell) {
      if (!found[cell]) continue;
      if (const auto how = difference(found[cell], expected[cell], subject_.desc())) {
        return text(label(cell), " ", *how);
      }
    }
    return {};
  }

  void expect(const Tensors& found, const Tensors& expected, Kind kind,
              const std::string& when) const {
    if (const auto how = mismatch(found, expected)) throw Verdict{kind, text(when, ", ", *how)};
  }

  // Whatever goes wrong, the message says `when`.
  void compare(GuardedRun& guarded, const Tensors& expected, const std::string& when) const {
    try {
      if (const auto how = mismatch(guarded.run(), expected)) throw Verdict{Kind::kMismatch, *how};
    } catch (Verdict& verdict) {
      // A kernel may decline a layout, and there may be no other.
      if (verdict.message.find("kernel takes the call") != std::string::npos) return;
      verdict.message = text(when, ", ", verdict.message);
      throw;
    }
  }

  // A kernel that another always comes before may refuse the case by an error.
  void compare_with(const Subject& other, const Tensors& found) const {
    const std::string name = text("kernel '", other.kernel().name, "'");
    std::optional<Tensors> expected;
    try {
      expected = GuardedRun(other, shapes_, {}).run();
    } catch (Verdict& verdict) {
      verdict.message = text("with ", name, ", ", verdict.message);
      if (is_fault(verdict.kind)) throw;
    }
    if (expected) expect(found, *expected, Kind::kMismatch, text("beside that of ", name));
  }

  // A fault on the CPU is reported there.
  [[nodiscard]] std::optional<Tensors> on_cpu() const {
    try {
      const Subject reference = subject_.on(kCpu);
      return Tests(reference).run({});
    } catch (const Verdict&) {
      return {};
    }
  }

  // A stride of zero, which also changes the data.
  void repeated_inputs(Random& random) const {
    const auto place = [&](const Shape& shape, bool is_input) {
      Placement placement = Placement::compact(shape.extents());
      if (is_input && shape.ndim > 0) placement.strides[draw(random, 0, shape.ndim - 1)] = 0;
      return placement;
    };
    if (subject_.has_fixed_values()) return;
    GuardedRun repeated(subject_, shapes_, {.place = place});
    const Subject twin = subject_.with(repeated.inputs());
    if (!twin.runs()) return;
    const Tests compact(twin);
    const auto same_shape = [](const Shape& a, const Shape& b) {
      return std::ranges::equal(a.extents(), b.extents());
    };
    if (std::ranges::equal(compact.shapes_, shapes_, same_shape)) {
      compare(repeated, compact.run({}), "with a stride of 0 in each input");
    }
  }

  // Checking takes longer than most kernels do, so each round launches for a while first.
  void race(const Tensors& expected, std::chrono::milliseconds time) const {
    using Clock = std::chrono::steady_clock;
    GuardedRun guarded(subject_, shapes_, {});
    guarded.send();
    const auto end = Clock::now() + time;
    for (int round = 0; round < 3 || Clock::now() < end; ++round) {
      for (int again = 0; again <= round % 8; ++again) guarded.launch();
      expect(guarded.collect(), expected, Kind::kThreads,
             text("when ", kThreads, " threads call at once"));
    }
  }

  const Subject& subject_;
  bool is_brief_;
  std::vector<Shape> shapes_;
};

template <class Body>
Verdict outcome_of(const Body& body) {
  try {
    body();
  } catch (const Verdict& thrown) {
    return thrown;
  } catch (const Error& error) {
    return verdict_of(error, Kind::kError);
  }
  return {};
}

}  // namespace

Verdict run_test(Test test, const Operator& op, DLDevice device, const Case& spec, uint64_t seed,
                 Effort effort) {
  constexpr std::array kByTest{
      &Tests::plain,   &Tests::strides, &Tests::alignment, &Tests::batch, &Tests::in_place,
      &Tests::capture, &Tests::stream,  &Tests::threads,   &Tests::leak,  &Tests::variable};
  if (test >= Test::kValues) {
    std::string gap;
    Verdict verdict = outcome_of([&] {
      check(od_set_num_threads(1));
      check(od_set_fallback(OD_FALLBACK_ERROR));
      if (spec.samples.size() > 1) skip("it takes one sample");
      if (test == Test::kGradient) return test_gradient(op, device, spec, seed);
      gap = test_values(test, op, device, spec, seed);
    });
    verdict.data_error = gap;
    if (is_error(verdict.kind)) verdict.kind = Kind::kSkipped;
    return verdict;
  }
  Verdict on_any;
  for (const Data data : {Data::kAny, Data::kPositive, Data::kZeros}) {
    std::optional<Subject> subject;
    Verdict verdict = outcome_of([&] {
      check(od_set_num_threads(1));
      check(od_set_fallback(OD_FALLBACK_ERROR));
      (Tests(subject.emplace(op, device, spec, seed, data), effort).*
       kByTest.at(static_cast<size_t>(test)))();
    });
    if (subject) verdict.kernel = subject->kernel().name;
    // An error that only a trait's test meets is that trait's, whatever the data.
    bool may_be_data = is_error(verdict.kind);
    if (may_be_data && test != Test::kPlain) {
      (void)outcome_of([&] { may_be_data = subject && !subject->runs(); });
    }
    if (data == Data::kAny) {
      if (!may_be_data) return verdict;
      on_any = verdict;
    } else if (!may_be_data && verdict.kind >= Kind::kBadData) {
      return verdict;
    } else if (verdict.kind == Kind::kPassed) {
      verdict.data_error = on_any.message;
      return verdict;
    }
  }
  // A trait's test says nothing about a case that fails anyway.
  if (test != Test::kPlain) on_any.kind = Kind::kSkipped;
  return on_any;
}

}  // namespace od::cli
