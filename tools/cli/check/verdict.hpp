// The tests that a case can be put to, and what can come of one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace od::cli {

enum class Kind : uint8_t {
  kPassed,
  kRefused,  // by the attributes' checks or the shape rule, as an operator may
  kSkipped,  // the test or the device does not apply
  kBadData,  // the kernel reported OD_ERROR_DATA, which is never a fault
  kError,    // the kernel reported one; whether that is a fault depends on the case
  // The faults.
  kMismatch,
  kReference,
  kNan,
  kGradient,
  kUnwritten,
  kWritesOutside,
  kReadsOutside,
  kUninitialised,
  kInputChanged,
  kBool,
  kStrides,
  kAlignment,
  kBatch,
  kVariable,
  kInPlace,
  kCapture,
  kShapes,
  kDtype,
  kChoice,
  kShapeRule,
  kStream,
  kVaries,
  kThreads,
  kLeak,
  kCrash,
  kHang,
  kException,
  kDescriptor
};

struct KindWords {
  std::string_view id, title;
};

constexpr std::array<KindWords, 33> kKindWords{{
    {"passed", ""},
    {"refused", ""},
    {"skipped", ""},
    {"bad-data", ""},
    {"error", "the kernel fails"},
    {"mismatch", "two kernels give different results"},
    {"reference", "the result is not the reference's"},
    {"nan", "the result is all NaN"},
    {"gradient", "the backward operator does not give the gradient"},
    {"unwritten", "output is left unwritten"},
    {"writes-outside", "it writes outside the output"},
    {"reads-outside", "it reads outside the input"},
    {"uninitialised", "it reads memory that it has not written"},
    {"input-changed", "an input is changed"},
    {"bool", "a bool is neither 0 nor 1"},
    {"strides", "it claims to take any strides, and does not"},
    {"alignment", "it is wrong at an offset that its alignment allows"},
    {"batch", "a batch is not as its samples are one by one"},
    {"variable", "a value for each sample is not as that constant is"},
    {"in-place", "it claims to run in place, and does not"},
    {"capture", "it claims to be safe under graph capture, and is not"},
    {"shapes", "it fails on a shape that the shape rule accepts"},
    {"dtype", "it fails on a dtype that it declares"},
    {"choice", "it fails on a choice that it declares"},
    {"shape-rule", "the shape rule disagrees with the kernel"},
    {"stream", "work is queued on the wrong stream"},
    {"varies", "the result varies between runs"},
    {"threads", "the result varies with threads"},
    {"leak", "tensors or memory are leaked"},
    {"crash", "a crash"},
    {"hang", "a hang"},
    {"exception", "an exception crosses the ABI"},
    {"descriptor", "a malformed descriptor"},
}};

constexpr const KindWords& words_of(Kind kind) { return kKindWords.at(static_cast<size_t>(kind)); }
constexpr bool is_fault(Kind kind) { return kind > Kind::kError; }
constexpr bool is_error(Kind kind) { return kind == Kind::kBadData || kind == Kind::kError; }
constexpr bool has_run(Kind kind) { return kind == Kind::kPassed || is_fault(kind); }

// A test throws one that is not kPassed.
struct Verdict {
  Kind kind = Kind::kPassed;
  std::string message = {};
  std::string kernel = {};  // the one that the case reaches, if that is known
  bool spoils_process = false;
  // The kernel's error on random data, where the test therefore ran on milder data; or why the
  // reference gave no result.
  std::string data_error = {};
};

enum class Test : uint8_t {
  kPlain,
  kStrides,
  kAlignment,
  kBatch,
  kInPlace,
  kCapture,
  kStream,
  kThreads,
  kLeak,
  kVariable,
  // Those from here on look at the values.
  kValues,
  kTies,
  kZeros,
  kExtremes,
  kGradient
};

// The tests of threads and streams spend a set time on a case, and a brief one spends less.
enum class Effort : uint8_t { kFull, kBrief };

struct TestWords {
  std::string_view id;
  Kind fault;  // what it means when this test goes wrong, though the plain one passed; or kPassed
};

constexpr std::array<TestWords, 15> kTestWords{{{"plain", Kind::kPassed},
                                                {"strides", Kind::kStrides},
                                                {"alignment", Kind::kAlignment},
                                                {"batch", Kind::kBatch},
                                                {"in-place", Kind::kInPlace},
                                                {"capture", Kind::kCapture},
                                                {"stream", Kind::kStream},
                                                {"threads", Kind::kThreads},
                                                {"leak", Kind::kLeak},
                                                {"variable", Kind::kVariable},
                                                {"values", Kind::kPassed},
                                                {"ties", Kind::kPassed},
                                                {"zeros", Kind::kPassed},
                                                {"extremes", Kind::kPassed},
                                                {"gradient", Kind::kPassed}}};

constexpr const TestWords& words_of(Test test) { return kTestWords.at(static_cast<size_t>(test)); }

}  // namespace od::cli
