// Test cases that run on several devices, or need a GPU.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <opdock/opdock.hpp>
#include <string>

namespace test {

constexpr DLDevice kMock0{kDLExtDev, 0};
constexpr DLDevice kMock1{kDLExtDev, 1};
constexpr DLDevice kCuda{kDLCUDA, 0};

// A test that leaves a reason here counts as skipped.
std::string& skip_reason();

// False, with the reason noted, where there is no GPU. With OPDOCK_REQUIRE_GPU set, that fails.
bool has_gpu();

// Runs `body` once for each instruction set that both the build and this processor have.
void for_each_simd_target(const std::function<void()>& body);

}  // namespace test

// NOLINTBEGIN(bugprone-macro-parentheses): `cases` are definitions
#define OD_TEST_WITH(function, cases)    \
  static void function(DLDevice device); \
  cases static void function([[maybe_unused]] DLDevice device)

// NOLINTEND(bugprone-macro-parentheses)

#define OD_GPU_CASE(function, name)               \
  TEST_CASE(name " [cuda]") {                     \
    if (test::has_gpu()) (function)(test::kCuda); \
  }
#define OD_CPU_CASE(function, name)                           \
  TEST_CASE(name " [cpu]") {                                  \
    test::for_each_simd_target([] { (function)(od::kCpu); }); \
  }
#define OD_MOCK_CASE(function, name) \
  TEST_CASE(name " [mock]") { (function)(test::kMock1); }

#define OD_KERNEL_TEST_AS(function, name) \
  OD_TEST_WITH(function, OD_CPU_CASE(function, name) OD_GPU_CASE(function, name))
#define OD_DEVICE_TEST_AS(function, name) \
  OD_TEST_WITH(function, OD_MOCK_CASE(function, name) OD_GPU_CASE(function, name))
#define OD_GPU_TEST_AS(function, name) OD_TEST_WITH(function, OD_GPU_CASE(function, name))

// Each is followed by a body that has `device`.
// On the CPU, with each instruction set, and on CUDA:
#define KERNEL_TEST(name) OD_KERNEL_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
// On the second mock device, and on CUDA:
#define DEVICE_TEST(name) OD_DEVICE_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
// On CUDA alone:
#define GPU_TEST(name) OD_GPU_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
