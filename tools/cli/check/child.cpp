#include "check/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>

#include "cases/case.hpp"
#include "inspect/vocabulary.hpp"
#include "platform.hpp"

namespace od::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct TimedOut {};

// Shared by all processes. Only one child works at a time.
std::atomic<uint64_t>& progress() {
  static void* const memory =
      mmap(nullptr, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_io("start", "a child process");
  return *static_cast<std::atomic<uint64_t>*>(memory);
}

// Each part ends with a zero byte. A message is its number of parts, and then those.
void send(int channel, const Message& message) {
  std::string bytes = text(message.size(), '\0');
  for (const std::string& part : message) bytes.append(part, 0, part.find('\0')).append(1, '\0');
  write_all(channel, bytes, "to the other process");
}

// Nothing once the other side has gone.
std::optional<Message> receive(int channel, Clock::duration limit) {
  std::string bytes;
  Clock::time_point moved = Clock::now();
  uint64_t seen = progress();
  for (size_t ends = 0; ends == 0 || ends <= std::strtoull(bytes.c_str(), nullptr, 10);) {
    pollfd waited{channel, POLLIN, 0};
    if (poll(&waited, 1, 50) <= 0) {
      if (const uint64_t now = progress(); std::exchange(seen, now) != now) moved = Clock::now();
      if (Clock::now() - moved > limit) throw TimedOut();
      continue;
    }
    std::array<char, 16384> piece;
    const ssize_t size = read(channel, piece.data(), piece.size());
    if (size == 0 || (size < 0 && errno != EINTR)) return {};
    if (size < 0) continue;
    ends += std::count(piece.data(), piece.data() + size, '\0');
    bytes.append(piece.data(), size);
  }
  Message message;
  for (size_t at = bytes.find('\0') + 1; at < bytes.size(); at += message.back().size() + 1) {
    message.emplace_back(&bytes[at]);
  }
  return message;
}

// An exception must end the child here, and never unwind into its copy of the parent's frames.
// NOLINTNEXTLINE(bugprone-exception-escape)
[[noreturn]] void live(int channel, int printed, pid_t parent,
                       const std::function<Message(const Message&)>& serve) noexcept {
  if (!platform::end_with_parent() || getppid() != parent) _exit(1);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(printed, STDOUT_FILENO);
  dup2(printed, STDERR_FILENO);
  while (const std::optional<Message> request = receive(channel, Clock::duration::max())) {
    send(channel, serve(*request));
  }
  _exit(0);
}

std::string last_lines(int file) {
  std::array<char, 400> tail{};
  const off_t start = std::max<off_t>(lseek(file, 0, SEEK_END) - std::ssize(tail), 0);
  const ssize_t size = pread(file, tail.data(), tail.size(), start);
  const auto lines = split({tail.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, "\r\n");
  return join({lines.end() - std::min<int64_t>(std::ssize(lines), 3), lines.end()}, " / ");
}

}  // namespace

Child::Child(const std::function<Message(const Message&)>& serve)
    : printed_(platform::open_unnamed_file()) {
  std::array<int, 2> ends{};
  if (!printed_ || !platform::open_socket_pair(ends)) {
    fail_io("start", "a child process");
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  fcntl(printed_.get(), F_SETFL, O_APPEND);
  (void)std::signal(SIGCHLD, SIG_DFL);
  note_progress();
  const pid_t parent = getpid();
  process_ = fork();
  if (process_ < 0) fail_io("start", "a child process");
  if (process_ > 0) return;
  channel_ = Descriptor();
  live(theirs.get(), printed_.get(), parent, serve);
}

void Child::note_progress() { ++progress(); }

Child::~Child() { end(); }

// A process that has begun to die keeps its own reason.
int Child::end() {
  int status = 0;
  if (process_ < 0) return status;
  kill(process_, SIGKILL);
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = -1;
  return status;
}

void Child::report_end() {
  const int status = end();
  std::string message = WIFSIGNALED(status)
                            ? text("the process died of signal ", WTERMSIG(status), " (",
                                   strsignal(WTERMSIG(status)), ")")
                            : text("the process exited with status ", WEXITSTATUS(status));
  const std::string printed = last_lines(printed_.get());
  if (!printed.empty()) message += ", after printing: " + printed;
  const bool has_thrown = printed.find("terminate called after throwing") != std::string::npos ||
                          printed.find("uncaught exception") != std::string::npos;
  throw Verdict{has_thrown ? Kind::kException : Kind::kCrash, message, {}, true};
}

Message Child::ask(const Message& request, double seconds) {
  const auto limit =
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  try {
    (void)!ftruncate(printed_.get(), 0);
    send(channel_.get(), request);
    if (std::optional<Message> answer = receive(channel_.get(), limit)) return *answer;
  } catch (const TimedOut&) {
    end();
    throw Verdict{Kind::kHang, text("a call did not return within ", seconds, " s"), {}, true};
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it died before the request
  }
  report_end();
}

}  // namespace od::cli
