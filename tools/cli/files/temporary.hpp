// Files that are gone again unless they are completed. For the main thread only.
#pragma once

#include <csignal>
#include <string>

#include "files/descriptor.hpp"
#include "files/destination.hpp"

namespace od::cli {

// While one lives, SIGHUP, SIGINT and SIGTERM wait.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  sigset_t before_{};
};

// A new file beside a destination, with the permissions of the file that it is to replace. Its
// destructor removes it, and so does any of those signals.
class TemporaryFile {
 public:
  explicit TemporaryFile(const Destination& destination);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  [[nodiscard]] int descriptor() const { return file_.get(); }
  // Flushes to the disk, and closes.
  void finish();
  void rename_to_destination();

 private:
  static void handle_signals();
  static void on_signal(int signal);

  const Destination& destination_;
  std::string path_;  // empty once renamed
  Descriptor file_;
  TemporaryFile* next_ = nullptr;
};

}  // namespace od::cli
