// `opdock devices`, `list`, `info` and `config`.
#pragma once

#include <string>

namespace od::cli {

struct InspectArguments {
  std::string subject;  // for `info`
  bool json = false;
  bool refuses_to_load = false;
};

struct ConfigArguments {
  bool cflags = false;
  bool libs = false;
  bool lib_dir = false;
  bool include_dir = false;
  bool plugin_dir = false;
  bool cmake_dir = false;
  bool pkg_config_dir = false;
};

void show_devices(const InspectArguments& arguments);
void show_list(const InspectArguments& arguments);
void show_info(const InspectArguments& arguments);
void show_config(const ConfigArguments& arguments);

}  // namespace od::cli
