// Runs the tests, and says which were skipped and why: doctest has no way to skip while running.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>

#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/heap.hpp"

namespace {

struct Tally : doctest::IReporter {
  explicit Tally(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    name = test.m_name;
    test::skip_reason().clear();
  }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    if (stats.failure_flags != 0) {
      ++failed;
    } else if (test::skip_reason().empty()) {
      ++passed;
    } else {
      ++skipped;
      std::cout << "SKIPPED " << name << ": " << test::skip_reason() << '\n';
    }
  }
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {
    std::cout << "doctest: " << passed << " passed, " << failed << " failed, " << skipped
              << " skipped\n";
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}

  const char* name = "";
  static inline int passed = 0;
  static inline int failed = 0;
  static inline int skipped = 0;
};

}  // namespace

#ifdef __SANITIZE_THREAD__
// The sanitizer sees the dynamic loader's allocations, but not the lock that guards them.
extern "C" const char* __tsan_default_suppressions() { return "race:ld-linux"; }
#endif

#if OD_CHECKS_ADDRESSES
// opdock's own device lasts as long as the process. The validation layer alone knows where its
// objects are, and forgets that at exit; lavapipe also points past the end of some blocks. Objects
// that opdock really leaves are named by the layer, when a VulkanApp ends.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libvulkan_lvp\nleak:libVkLayer_khronos_validation";
}
#endif

DOCTEST_REGISTER_LISTENER("tally", 1, Tally);

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  constexpr int kSkippedForMeson = 77;
  setenv("OPDOCK_EXTRA_BACKEND", test::built("mock.so").c_str(), 1);
  setenv("OPDOCK_VULKAN_VALIDATE", "1", 0);
  unsetenv("OPDOCK_PLUGIN_PATH");
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && Tally::passed == 0 && Tally::skipped > 0 ? kSkippedForMeson : status;
}
