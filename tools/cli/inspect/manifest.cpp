#include "inspect/manifest.hpp"

#include "files/input_file.hpp"
#include "files/output_files.hpp"
#include "inspect/report.hpp"
#include "json.hpp"
#include "platform.hpp"

namespace od::cli {
namespace {

constexpr std::string_view kSection = ".opdock.manifest";
constexpr int kDeepest = 16;

}  // namespace

void add_manifest(const ManifestArguments& arguments) {
  const Destination destination = Destination::find(arguments.output.value_or(arguments.file));
  const Plugin plugin(arguments.file);
  Json manifest = Json::parse(kJsonReport.plugin(contents_of(&plugin.info())));
  manifest["path"] = nullptr;
  write_text(destination,
             platform::with_section(InputFile(arguments.file).all(), kSection, dump(manifest)));
}

std::optional<std::string> read_manifest(const std::string& file) {
  InputFile input(file);
  if (!input.first(4).starts_with("\177ELF")) return {};
  try {
    const std::optional<std::string_view> found = platform::read_section(input.all(), kSection);
    if (!found) return {};
    const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      return depth <= kDeepest;
    };
    Json manifest = Json::parse(*found, is_shallow, false);
    if (!manifest.is_object()) fail(OD_ERROR_DATA, "it is no JSON object");
    manifest["path"] = std::filesystem::canonical(file).native();
    return dump(manifest);
  } catch (const Error& error) {
    fail(error.code(), "cannot read the manifest of ", file, ": ", error.what());
  }
}

}  // namespace od::cli
