// Recognises the images among the files that a folder's extensions leave out.
#pragma once

#include <map>
#include <string>

namespace od::rt {

class OtherImages {
 public:
  // By its extension, or else by its first bytes. `name` is the file's own, in lower case.
  bool is_image(const std::string& path, const std::string& name);

 private:
  // A dataset may have a text beside each image, so files of one extension are opened only until
  // enough in a row agree.
  struct Streak {
    bool are_images = false;
    int length = 0;
  };
  std::map<std::string, Streak> streaks_;
};

}  // namespace od::rt
