// The C++20 header for plugin authors: a typed layer over plugin.h that adds nothing to the ABI.
//
//   void scale(od::In<float> x, od::Out<float> y, float factor) {
//     for (int64_t i = 0; i < x.size(); ++i) y[i] = x[i] * factor;
//   }
//
//   OD_PLUGIN("demo", "1.0.0",
//             od::op("scale", "Multiplies by a constant.")
//                 .input("x").output("y", od::like("x")).attr("factor", 2.0f)
//                 .cpu<scale>());
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "cpp/op.hpp"
#include "cpp/vulkan.hpp"
#include "cpp/walk.hpp"
#include "plugin.h"

namespace od {
inline namespace v1 {
namespace detail {

// Owns a plugin's descriptors. `Make` is a type of the plugin's own, so that no two plugins in a
// process share the instance.
template <class Make>
class Plugin {
 public:
  static const od_plugin_desc* describe(const char* name, const char* version) noexcept {
    return &instance(name, version).desc_;
  }

 private:
  static Plugin& instance(const char* name = nullptr, const char* version = nullptr) noexcept {
    static Plugin plugin(name, version);
    return plugin;
  }

  Plugin(const char* name, const char* version) noexcept {
    desc_.abi_major = OD_ABI_MAJOR;
    desc_.name = name;
    desc_.version = version;
    try {
      ops_ = Make()();
      for (Op& op : ops_) {
        list_.push_back(op.describe());
        desc_.abi_minor = std::max(desc_.abi_minor, op.abi_minor());
      }
      list_.push_back(nullptr);
      desc_.ops = list_.data();
    } catch (const std::exception& error) {
      std::string_view(error.what()).copy(failure_.data(), failure_.size() - 1);
      desc_.start = [](const od_host*, od_plugin*, void**) -> const char* {
        return instance().failure_.data();
      };
    }
  }

  od_plugin_desc desc_ = sized<od_plugin_desc>();
  std::vector<Op> ops_;
  std::vector<const od_op_desc*> list_;
  std::array<char, 256> failure_{};
};

}  // namespace detail
}  // namespace v1
}  // namespace od

// Defines the entry point of a plugin with these operators. Use it once, outside any namespace.
#define OD_PLUGIN(name, version, ...)                                     \
  extern "C" const od_plugin_desc* opdock_plugin_entry(const od_host*) {  \
    const auto make = [] { return std::vector<::od::Op>{__VA_ARGS__}; };  \
    return ::od::detail::Plugin<decltype(make)>::describe(name, version); \
  }                                                                       \
  static_assert(true)
