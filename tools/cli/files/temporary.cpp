#include "files/temporary.hpp"

#include <fcntl.h>
#include <pthread.h>

#include <array>
#include <cstdio>
#include <random>

namespace od::cli {
namespace {

constexpr std::array kSignals{SIGHUP, SIGINT, SIGTERM};

// The list is changed on the main thread with the signals deferred, and read by their handler on
// that thread, so the handler never sees it half changed.
TemporaryFile* first_file = nullptr;
const pthread_t main_thread = pthread_self();

sigset_t signal_set() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : kSignals) sigaddset(&set, signal);
  return set;
}

}  // namespace

DeferredSignals::DeferredSignals() {
  const sigset_t set = signal_set();
  pthread_sigmask(SIG_BLOCK, &set, &before_);
}

DeferredSignals::~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void TemporaryFile::on_signal(int signal) {
  if (pthread_equal(pthread_self(), main_thread) == 0) {
    pthread_kill(main_thread, signal);  // NOLINT(bugprone-bad-signal-to-kill-thread): it is handled
    return;
  }
  for (const TemporaryFile* file = first_file; file != nullptr; file = file->next_) {
    ::unlink(file->path_.c_str());
  }
  // Dying of the signal tells the shell to stop its script too.
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
}

void TemporaryFile::handle_signals() {
  for (const int signal : kSignals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action = {};
    action.sa_handler = on_signal;
    action.sa_mask = signal_set();
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

TemporaryFile::TemporaryFile(const Destination& destination) : destination_(destination) {
  const DeferredSignals deferred;
  handle_signals();
  // Unlike mkstemp, this gives a new file what the umask and the folder's ACL ask for.
  const mode_t mode = destination.existing ? 0600 : 0666;
  std::random_device random;
  while (!file_) {
    path_ = destination.path.parent_path() / text(".opdock-", random(), ".tmp");
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file_ && errno != EEXIST) fail_io("write", destination.name);
  }
  next_ = std::exchange(first_file, this);
}

TemporaryFile::~TemporaryFile() {
  const DeferredSignals deferred;
  if (!path_.empty()) ::unlink(path_.c_str());
  TemporaryFile** link = &first_file;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

void TemporaryFile::finish() {
  if (const auto& old = destination_.existing) {
    // Only the superuser may keep another's ownership, and some file systems have no permissions.
    [[maybe_unused]] const bool keeps_group =
        ::fchown(descriptor(), old->st_uid, old->st_gid) == 0 ||
        ::fchown(descriptor(), static_cast<uid_t>(-1), old->st_gid) == 0;
    ::fchmod(descriptor(), old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  }
  if (::fsync(descriptor()) != 0 && errno != EINVAL) fail_io("write", destination_.name);
  file_.finish_writing(destination_.name);
}

void TemporaryFile::rename_to_destination() {
  const DeferredSignals deferred;
  if (std::rename(path_.c_str(), destination_.path.c_str()) != 0) {
    fail_io("write", destination_.name);
  }
  path_.clear();
}

}  // namespace od::cli
