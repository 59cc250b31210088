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
constexpr DLDevice kVulkan{kDLVulkan, 0};

// A test that leaves a reason here counts as skipped.
std::string& skip_reason();

// False, with the reason noted, where there is no GPU. With OPDOCK_REQUIRE_GPU set, that fails.
bool has_gpu();
// The same for any Vulkan device, and OPDOCK_REQUIRE_VULKAN.
bool has_vulkan();
// The same for the kernels' many cases, which a driver on the CPU runs only with
// OPDOCK_LARGE_TESTS.
bool has_fast_vulkan();

// Runs `body` with the fallback policy 'error'.
void without_fallback(const std::function<void()>& body);

// Runs `body` once for each instruction set that both the build and this processor have.
void for_each_simd_target(const std::function<void()>& body);

}  // namespace test

// NOLINTBEGIN(bugprone-macro-parentheses): `cases` are definitions
#define OD_TEST_WITH(function, cases)    \
  static void function(DLDevice device); \
  cases static void function([[maybe_unused]] DLDevice device)

// NOLINTEND(bugprone-macro-parentheses)

#define OD_CASE_IF(has, name, ...) \
  TEST_CASE(name) {                \
    if (test::has()) __VA_ARGS__;  \
  }
#define OD_CUDA_CASE(function, name) OD_CASE_IF(has_gpu, name " [cuda]", (function)(test::kCuda))
#define OD_VULKAN_CASE(function, name) \
  OD_CASE_IF(has_vulkan, name " [vulkan]", (function)(test::kVulkan))
#define OD_SHADER_CASE(function, name)          \
  OD_CASE_IF(has_fast_vulkan, name " [vulkan]", \
             test::without_fallback([] { (function)(test::kVulkan); }))
#define OD_CPU_CASE(function, name)                           \
  TEST_CASE(name " [cpu]") {                                  \
    test::for_each_simd_target([] { (function)(od::kCpu); }); \
  }
#define OD_MOCK_CASE(function, name) \
  TEST_CASE(name " [mock]") { (function)(test::kMock1); }

#define OD_KERNEL_TEST_AS(function, name)                                         \
  OD_TEST_WITH(function, OD_CPU_CASE(function, name) OD_CUDA_CASE(function, name) \
                             OD_SHADER_CASE(function, name))
#define OD_DEVICE_TEST_AS(function, name)                                          \
  OD_TEST_WITH(function, OD_MOCK_CASE(function, name) OD_CUDA_CASE(function, name) \
                             OD_VULKAN_CASE(function, name))
#define OD_GPU_TEST_AS(function, name) \
  OD_TEST_WITH(function, OD_CUDA_CASE(function, name) OD_SHADER_CASE(function, name))
#define OD_CUDA_TEST_AS(function, name) OD_TEST_WITH(function, OD_CUDA_CASE(function, name))
#define OD_VULKAN_TEST_AS(function, name) OD_TEST_WITH(function, OD_VULKAN_CASE(function, name))

// Each is followed by a body that has `device`.
// On the CPU, with each instruction set, on CUDA and on Vulkan:
#define KERNEL_TEST(name) OD_KERNEL_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
// On the second mock device, on CUDA and on Vulkan:
#define DEVICE_TEST(name) OD_DEVICE_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
// On CUDA and on Vulkan, for large cases:
#define GPU_TEST(name) OD_GPU_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
// On one of them alone:
#define CUDA_TEST(name) OD_CUDA_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
#define VULKAN_TEST(name) OD_VULKAN_TEST_AS(DOCTEST_ANONYMOUS(on_device_), name)
