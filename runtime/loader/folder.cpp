// Lists a folder's files in the order of torchvision's ImageFolder.
#include <sys/stat.h>

#include <map>

#include "loader/file_source.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/names.hpp"

namespace od::rt {
namespace {

constexpr std::array kDecodable{".jpg", ".jpeg", ".jpe", ".jfif", ".png"};
constexpr std::array kOtherImages{".avif", ".bmp", ".gif",  ".heic", ".pgm",
                                  ".ppm",  ".tif", ".tiff", ".webp"};
// What archivers, storage servers and file systems leave among the user's folders.
constexpr std::array kServiceFolders{"__MACOSX", "@eaDir", "lost+found", "$RECYCLE.BIN",
                                     "System Volume Information"};

std::string lower(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

bool ends_with_any(const std::string& name, const auto& endings) {
  return std::ranges::any_of(endings, [&](const auto& ending) { return name.ends_with(ending); });
}

std::string below(const std::string& folder, const std::string& name) {
  return text(folder, folder.ends_with('/') ? "" : "/", name);
}

std::vector<FolderEntry> entries_of(const std::string& folder) try {
  return folder_entries(folder);
} catch (const Error& error) {
  fail(error.code(), folder, ": ", error.what());
}

// Files that the user may expect to be taken.
struct LeftOut {
  void add(const std::string& path) { example = count++ == 0 ? path : std::min(example, path); }
  [[nodiscard]] std::string describe(const char* why) const {
    return text(count, count == 1 ? " file is" : " files are", " left out for ", why, ", such as ",
                example);
  }

  int64_t count = 0;
  std::string example;
};

class Lister {
 public:
  explicit Lister(const char* const* extensions) {
    for (const char* given : Items(extensions)) {
      extensions_.push_back(lower(text(*given == '.' ? "" : ".", given)));
    }
    if (extensions == nullptr) extensions_.assign(kDecodable.begin(), kDecodable.end());
    wants_images_ = ends_with_any(".jpg", extensions_) && ends_with_any(".png", extensions_);
  }

  Ref<FileSource> list(const std::string& root, bool has_classes) && {
    auto source = make_ref<FileSource>(has_classes);
    LeftOut loose;
    if (has_classes) {
      Contents top = read(root);
      for (const std::string& name : top.files) loose.add(below(root, name));
      (void)enter(root);
      for (int64_t label = 0; label < std::ssize(top.folders); ++label) {
        add_tree(*source, below(root, top.folders[label]), label);
      }
      source->set_classes(std::move(top.folders));
    } else {
      add_tree(*source, root, 0);
    }
    std::vector<std::string> notes;
    if (loose.count > 0) notes.push_back(loose.describe("lying outside the class folders"));
    if (other_images_.count > 0)
      notes.push_back(other_images_.describe("being neither JPEG nor PNG"));
    if (broken_links_.count > 0) notes.push_back(broken_links_.describe("being a broken link"));
    if (source->size() == 0) {
      fail(OD_ERROR_NOT_FOUND, root, ": no file ", has_classes ? "in a class folder " : "",
           "ends in ", quoted_list({extensions_.begin(), extensions_.end()}),
           notes.empty() ? "" : "; " + notes[0]);
    }
    for (const std::string& note : notes) log(OD_LOG_WARNING, text(root, ": ", note).c_str());
    return source;
  }

 private:
  struct Contents {
    std::vector<std::string> files, folders;
  };
  using Tree = std::map<std::string, std::vector<std::string>>;

  // A broken link with the right extension is a file, so that reading it reports it.
  Contents read(const std::string& folder) {
    Contents contents;
    for (FolderEntry& entry : entries_of(folder)) {
      if (std::ranges::count(kServiceFolders, entry.name) != 0) continue;
      if (entry.is_folder) {
        contents.folders.push_back(std::move(entry.name));
      } else if (const std::string name = lower(entry.name); ends_with_any(name, extensions_)) {
        contents.files.push_back(std::move(entry.name));
      } else if (wants_images_ && ends_with_any(name, kOtherImages)) {
        other_images_.add(below(folder, entry.name));
      } else if (entry.is_broken) {
        broken_links_.add(below(folder, entry.name));
      }
    }
    std::ranges::sort(contents.files);
    std::ranges::sort(contents.folders);
    return contents;
  }

  // False for a link back to a folder that it lies in.
  bool enter(const std::string& folder) {
    struct stat status{};
    (void)::stat(folder.c_str(), &status);  // `read` reports a failure
    const std::pair identity(status.st_dev, status.st_ino);
    if (std::ranges::count(ancestors_, identity) != 0) return false;
    ancestors_.push_back(identity);
    return true;
  }

  void walk(const std::string& folder, Tree& tree) {
    if (!enter(folder)) return;
    Contents contents = read(folder);
    tree[folder] = std::move(contents.files);
    for (const std::string& name : contents.folders) walk(below(folder, name), tree);
    ancestors_.pop_back();
  }

  void add_tree(FileSource& source, const std::string& top, int64_t label) {
    Tree tree;
    walk(top, tree);
    for (const auto& [folder, names] : tree) {
      for (const std::string& name : names) source.add(below(folder, name), label);
    }
  }

  bool wants_images_;
  std::vector<std::string> extensions_;
  std::vector<std::pair<dev_t, ino_t>> ancestors_;
  LeftOut other_images_, broken_links_;
};

}  // namespace

Ref<FileSource> list_folder(const std::string& root, const char* const* extensions,
                            bool has_classes) {
  return Lister(extensions).list(root, has_classes);
}

}  // namespace od::rt
