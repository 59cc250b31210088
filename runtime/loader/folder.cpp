// Lists a folder's files in the order of torchvision's ImageFolder.
#include <sys/stat.h>

#include <map>
#include <set>

#include "loader/file_source.hpp"
#include "loader/other_images.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/names.hpp"

namespace od::rt {
namespace {

constexpr std::array kDecodable{".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp",
                                ".gif", ".bmp",  ".tif", ".tiff", ".avif"};
// What archivers, storage servers and file systems leave among the user's folders.
constexpr std::array kServiceFolders{"__MACOSX", "@eaDir", "lost+found", "$RECYCLE.BIN",
                                     "System Volume Information"};

bool ends_with_any(const std::string& name, const auto& endings) {
  return std::ranges::any_of(endings, [&](const auto& ending) { return name.ends_with(ending); });
}

std::string below(const std::string& folder, const std::string& name) {
  return text(folder, folder.ends_with('/') ? "" : "/", name);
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
  Lister(const std::string& root, const od_folder_options& options)
      : root_(root),
        options_(options),
        source_(make_ref<FileSource>((options.flags & OD_FOLDER_UNLABELLED) == 0)) {
    for (const char* given : Items(options.extensions)) {
      extensions_.push_back(lower(text(*given == '.' ? "" : ".", given)));
    }
    if (options.extensions == nullptr) extensions_.assign(kDecodable.begin(), kDecodable.end());
    wants_images_ = ends_with_any(".jpg", extensions_) && ends_with_any(".png", extensions_);
  }

  Ref<FileSource> list() && {
    if (source_->has_labels()) {
      add_classes();
    } else if (options_.classes != nullptr) {
      fail(OD_ERROR_VALUE, "classes are given for a folder without labels");
    } else {
      add_files(tree_of(root_), 0);
    }
    std::vector<std::string> notes;
    if (loose_.count > 0) notes.push_back(loose_.describe("lying outside the class folders"));
    if (other_images_.count > 0)
      notes.push_back(other_images_.describe("having the extension of no format that is taken"));
    if (broken_links_.count > 0) notes.push_back(broken_links_.describe("being a broken link"));
    const std::string hint = notes.empty() ? "" : "; " + notes[0];
    if (source_->size() == 0) {
      fail(OD_ERROR_NOT_FOUND, root_, ": no file ",
           source_->has_labels() ? "in a class folder " : "", "ends in ",
           quoted_list({extensions_.begin(), extensions_.end()}), hint);
    }
    if (!empty_class_.empty()) {
      fail(OD_ERROR_VALUE, below(root_, empty_class_), ": this class has no file that ends in ",
           quoted_list({extensions_.begin(), extensions_.end()}),
           ", and would shift the labels after it. Remove it, or name the classes with classes=",
           hint);
    }
    for (const std::string& note : notes) log(OD_LOG_WARNING, text(root_, ": ", note).c_str());
    return source_;
  }

 private:
  struct Contents {
    std::vector<std::string> files, folders;
  };
  // The files in each folder that has any.
  using Tree = std::map<std::string, std::vector<std::string>>;

  void add_classes() {
    Contents top = read(root_);
    for (const std::string& name : top.files) loose_.add(below(root_, name));
    (void)enter(root_);
    const bool are_given = options_.classes != nullptr;
    const Items given(options_.classes);
    std::vector<std::string> classes = top.folders;
    if (are_given) classes.assign(given.begin(), given.end());
    std::set<std::string_view> known;
    for (const std::string& name : classes) {
      const int64_t label = std::ssize(known);
      if (!known.insert(name).second) fail(OD_ERROR_VALUE, "classes= has '", name, "' twice");
      if (!std::ranges::binary_search(top.folders, name)) continue;
      const Tree tree = tree_of(below(root_, name));
      if (tree.empty() && !are_given && empty_class_.empty()) empty_class_ = name;
      add_files(tree, label);
    }
    for (const std::string& name : top.folders) {
      if (known.contains(name) || tree_of(below(root_, name)).empty()) continue;
      fail(OD_ERROR_VALUE, below(root_, name), ": this folder has samples, but classes= lacks '",
           name, "'. Add it there, or give the files that you want as a list");
    }
    source_->set_classes(std::move(classes));
  }

  [[nodiscard]] std::vector<FolderEntry> entries_of(const std::string& folder) const try {
    return folder_entries(folder);
  } catch (const Error& error) {
    const std::string message = text(folder, ": ", error.what());
    if (options_.on_unreadable == nullptr || folder == root_ || error.code() == OD_ERROR_MEMORY) {
      fail(error.code(), message);
    }
    options_.on_unreadable(options_.data, message.c_str());
    return {};
  }

  // A broken link with the right extension is a file, so that reading it reports it.
  Contents read(const std::string& folder) {
    Contents contents;
    for (FolderEntry& entry : entries_of(folder)) {
      if (std::ranges::count(kServiceFolders, entry.name) != 0) continue;
      if (entry.is_folder) {
        contents.folders.push_back(std::move(entry.name));
      } else if (const std::string name = lower(entry.name); ends_with_any(name, extensions_)) {
        contents.files.push_back(std::move(entry.name));
      } else if (wants_images_ && recogniser_.is_image(below(folder, entry.name), name)) {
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
    if (!contents.files.empty()) tree[folder] = std::move(contents.files);
    for (const std::string& name : contents.folders) walk(below(folder, name), tree);
    ancestors_.pop_back();
  }

  Tree tree_of(const std::string& top) {
    Tree tree;
    walk(top, tree);
    return tree;
  }

  void add_files(const Tree& tree, int64_t label) {
    for (const auto& [folder, names] : tree) {
      for (const std::string& name : names) source_->add(below(folder, name), label);
    }
  }

  const std::string& root_;
  const od_folder_options& options_;
  Ref<FileSource> source_;
  bool wants_images_;
  std::vector<std::string> extensions_;
  std::vector<std::pair<dev_t, ino_t>> ancestors_;
  std::string empty_class_;  // the first
  OtherImages recogniser_;
  LeftOut loose_, other_images_, broken_links_;
};

}  // namespace

Ref<FileSource> list_folder(const std::string& root, const od_folder_options& options) {
  return Lister(root, options).list();
}

}  // namespace od::rt
