// What the inspecting commands print, for people or for programs.
#pragma once

#include <opdock/opdock.hpp>
#include <span>
#include <string>
#include <vector>

namespace od::cli {

struct PluginContents {
  const od_plugin_info* info;
  std::vector<Operator> operators;
};

inline PluginContents contents_of(const od_plugin_info* plugin) {
  std::vector<Operator> own = operators();
  std::erase_if(own, [plugin](const Operator& op) { return &op.plugin() != plugin; });
  return {plugin, std::move(own)};
}

struct Report {
  std::string (*devices)(std::span<const od_device_info* const> devices);
  std::string (*list)(std::span<const PluginContents> plugins);
  std::string (*plugin)(const PluginContents& plugin);
  std::string (*op)(const Operator& op);
};

extern const Report kTextReport;
extern const Report kJsonReport;

}  // namespace od::cli
