#include <fmt/format.h>

#include "inspect/report.hpp"
#include "inspect/vocabulary.hpp"

namespace od::cli {
namespace {

// Aligns the columns. Rows have one length.
std::string table(const std::vector<Words>& rows, std::string_view indent = "  ") {
  std::vector<size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const Words& row : rows) {
    for (size_t at = 0; at < row.size(); ++at) {
      // A row's last text is not padded, so it need not widen its column.
      const auto rest = std::span(row).subspan(at + 1);
      if (std::ranges::all_of(rest, &std::string::empty)) break;
      widths[at] = std::max(widths[at], row[at].size());
    }
  }
  std::string lines;
  for (const Words& row : rows) {
    lines += indent;
    for (size_t at = 0; at < row.size(); ++at) lines += fmt::format("{:{}}  ", row[at], widths[at]);
    lines.erase(lines.find_last_not_of(' ') + 1);
    lines += '\n';
  }
  return lines;
}

template <class Item, class Describe>
std::string section(const char* title, const Item* const* list, const Describe& add_rows) {
  std::vector<Words> rows;
  for (const Item* item : Items(list)) add_rows(rows, *item);
  return rows.empty() ? "" : text("\n", title, ":\n", table(rows));
}

void add_entry(std::vector<Words>& rows, const char* name, const Words& facts, const char* doc) {
  rows.push_back({name, join(facts, "; ")});
  if (*doc != '\0') rows.push_back({"", doc});
}

void add_argument(std::vector<Words>& rows, const od_arg_desc& arg, const std::string& dtypes) {
  Words facts{arg.dtypes != 0 ? names_of(arg.dtypes) : dtypes};
  if (arg.like != nullptr) facts.push_back(text("the shape of ", arg.like));
  if (arg.shape != nullptr) facts.push_back(text("shape [", arg.shape, "]"));
  if (arg.length != nullptr) facts.push_back(text("as many rows as ", arg.length, " says"));
  if (const Words flags = flags_of(arg); !flags.empty()) facts.push_back(join(flags));
  add_entry(rows, arg.name, facts, arg.doc);
}

void add_output(std::vector<Words>& rows, const od_arg_desc& arg) {
  add_argument(rows, arg,
               arg.like != nullptr
                   ? text("the dtype of ", arg.like)
                   : (arg.shape != nullptr ? "the call's dtype" : "dtype set by the operator"));
}

std::string list_length(const od_attr_desc& attr) {
  if (attr.max_count == 0) return text(attr.min_count, " or more items");
  if (attr.max_count == attr.min_count) return text("length ", attr.max_count);
  return text(attr.min_count, " to ", attr.max_count, " items");
}

void add_attr(std::vector<Words>& rows, const od_attr_desc& attr) {
  Words facts{type_of(attr)};
  if (is_list(attr) && (attr.min_count != 0 || attr.max_count != 0)) {
    facts.push_back(list_length(attr));
  }
  if (const Words choices = choices_of(attr); !choices.empty()) {
    facts.push_back("one of " + join(choices));
  }
  if ((attr.flags & OD_ATTR_RANGE) != 0) {
    facts.push_back(fmt::format("from {} to {}", attr.minimum, attr.maximum));
  }
  if ((attr.flags & OD_ATTR_VARIABLE) != 0) facts.emplace_back("variable");
  if (attr.default_text != nullptr) {
    facts.push_back(text("default ", *attr.default_text != '\0' ? attr.default_text : "\"\""));
  } else {
    facts.emplace_back(is_required(attr) ? "required" : "optional");
  }
  add_entry(rows, attr.name, facts, attr.doc);
}

void add_kernel(std::vector<Words>& rows, const od_kernel_desc& kernel) {
  Words facts{"on " + device_of(kernel), names_of(kernel.dtypes)};
  if (const Words traits = traits_of(kernel); !traits.empty()) facts.push_back(join(traits));
  if (kernel.alignment != 0) facts.push_back(text("aligned to ", kernel.alignment, " bytes"));
  if (kernel.supports != nullptr) facts.emplace_back("may decline a call");
  add_entry(rows, kernel.name, facts, "");
}

void add_example(std::vector<Words>& rows, const od_example_desc& example) {
  rows.push_back({example.inputs, example.attrs});
}

void add_tolerance(std::vector<Words>& rows, const od_tolerance& own) {
  rows.push_back(
      {names_of(own.dtypes), fmt::format("{} + {} * scale", own.absolute, own.relative)});
}

od_dtypes call_dtypes(const od_op_desc& op) {
  od_dtypes set = 0;
  for (const od_kernel_desc* kernel : Items(op.kernels)) {
    set |= kernel->dtypes != 0 ? kernel->dtypes : od_dtypes{OD_ANY_DTYPE};
  }
  return set;
}

std::string op_text(const Operator& op) {
  const od_op_desc& desc = op.desc();
  const Words flags = flags_of(desc);
  const auto add_input = [&desc](std::vector<Words>& rows, const od_arg_desc& arg) {
    add_argument(rows, arg, names_of(call_dtypes(desc)));
  };
  return text(
      signature_of(desc), "\n", desc.doc, "\nVersion ", desc.version, ", from plugin ",
      op.plugin().name, " ", op.plugin().version, flags.empty() ? "" : "; ", join(flags), "\n",
      desc.backward != nullptr ? text("Backward: ", desc.backward, "\n") : "",
      section("Inputs", desc.inputs, add_input), section("Outputs", desc.outputs, add_output),
      section("Attributes", desc.attrs, add_attr), section("Kernels", desc.kernels, add_kernel),
      fmt::format("\nTolerance:\n  floats {} + {} * scale; integers {}\n", desc.absolute_tolerance,
                  desc.relative_tolerance, desc.integer_tolerance),
      section("Tolerance by dtype", desc.tolerances, add_tolerance),
      section("Examples", desc.examples, add_example));
}

std::string operator_table(const PluginContents& plugin) {
  std::vector<Words> rows;
  rows.reserve(plugin.operators.size());
  for (const Operator& op : plugin.operators) {
    rows.push_back({op.desc().name, join(devices_of(op.desc())), op.desc().doc});
  }
  return table(rows);
}

std::string list_text(std::span<const PluginContents> plugins) {
  Words blocks;
  for (const PluginContents& plugin : plugins) {
    blocks.push_back(
        text(plugin.info->name, " ", plugin.info->version, "\n", operator_table(plugin)));
  }
  return join(blocks, "\n");
}

std::string plugin_text(const PluginContents& plugin) {
  const od_plugin_info& info = *plugin.info;
  return text(info.name, " ", info.version, "\n", info.doc, *info.doc != '\0' ? "\n" : "",
              "File: ", info.path, "\nNeeds ABI ", info.abi_major, ".", info.abi_minor,
              "\n\nOperators:\n", operator_table(plugin));
}

std::string device_summary(const od_device_info& device) {
  if (device.unavailable != nullptr) return text("not available: ", device.unavailable);
  if (device.memory_bytes == 0) return device.description;
  return fmt::format("{}, {:.1f} GiB", device.description,
                     static_cast<double>(device.memory_bytes) / 0x1p30);
}

std::string devices_text(std::span<const od_device_info* const> devices) {
  std::vector<Words> rows;
  rows.reserve(devices.size());
  for (const od_device_info* device : devices) {
    rows.push_back({device->name, device_summary(*device)});
  }
  return table(rows, "");
}

}  // namespace

const Report kTextReport{devices_text, list_text, plugin_text, op_text};

}  // namespace od::cli
