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

struct Report {
  std::string (*devices)(std::span<const od_device_info* const> devices);
  std::string (*list)(std::span<const PluginContents> plugins);
  std::string (*plugin)(const PluginContents& plugin);
  std::string (*op)(const Operator& op);
};

extern const Report kTextReport;
extern const Report kJsonReport;

}  // namespace od::cli
