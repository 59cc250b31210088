#include "python/interpreter.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <system_error>

#include "platform.hpp"

namespace od::python {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVersion = Py_STRINGIFY(PY_MAJOR_VERSION) "." Py_STRINGIFY(PY_MINOR_VERSION);

// Prints three items, each followed by a zero byte: the version, the program and its library.
constexpr const char* kQuestion = R"(
import os, sys, sysconfig
version = "%d.%d" % sys.version_info[:2]
name = "libpython" + version + sys.abiflags + ".so.1.0"
folders = [sysconfig.get_config_var("LIBDIR") or "/", sys.base_prefix + "/lib"]
found = [path for path in (os.path.join(f, name) for f in folders) if os.path.exists(path)]
sys.stdout.buffer.write(os.fsencode("\0".join([version, sys.executable, (found + [name])[0], ""])))
)";

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// Read as the plugin loads, since its path may be relative. Empty if it cannot be told.
// NOLINTNEXTLINE(bugprone-exception-escape,bugprone-throwing-static-initialization)
const fs::path kOwnFolder = []() noexcept {
  Dl_info self{};
  std::error_code ignored;
  if (dladdr(kQuestion, &self) == 0) return fs::path();
  return fs::canonical(self.dli_fname, ignored).parent_path();
}();

// OPDOCK_PYTHON, or the Python of the environment that holds this plugin, or the one on the PATH.
std::string choose_program() {
  const char* asked = platform::setting("OPDOCK_PYTHON");
  if (asked != nullptr && *asked != '\0') return asked;
  std::string name = text("python", kVersion);
  for (fs::path folder = kOwnFolder; folder.has_relative_path(); folder = folder.parent_path()) {
    // A folder that merely lies above the plugin may be anyone's.
    const bool is_environment = folder.filename().native().starts_with("lib");
    const fs::path program = folder.parent_path() / "bin" / name;
    if (is_environment && is_there(program)) return program;
  }
  return name;
}

template <class... Parts>
[[noreturn]] void refuse(const std::string& program, const Parts&... parts) {
  fail(OD_ERROR_PLUGIN, "cannot start Python: ", program, " ", parts...,
       "; set OPDOCK_PYTHON to a Python ", kVersion, " that has a shared library");
}

std::string ask(const std::string& program) {
  std::array<int, 2> ends{};
  if (!platform::open_pipe(ends)) refuse(program, "cannot be given a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const std::array<const char*, 5> words{program.c_str(), "-I", "-c", kQuestion, nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr,
                                 const_cast<char* const*>(words.data()), platform::environment());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::array<char, 3 * PATH_MAX> answer{};
  size_t size = 0;
  while (error == 0 && size < answer.size()) {
    const ssize_t got = read(ends[0], answer.data() + size, answer.size() - size);
    if (got == 0 || (got < 0 && errno != EINTR)) break;
    size += std::max<ssize_t>(got, 0);
  }
  close(ends[0]);
  if (error != 0) refuse(program, "cannot be run (", std::generic_category().message(error), ")");
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  return {answer.data(), size};
}

// Loads the library of a Python, and returns the path of its program.
std::string load_library() {
  const std::string program = choose_program();
  const std::string answer = ask(program);
  if (std::ranges::count(answer, '\0') != 3) refuse(program, "did not answer as Python does");
  const std::string version = answer.substr(0, answer.find('\0'));
  std::string executable = answer.c_str() + version.size() + 1;
  const char* library = answer.c_str() + version.size() + executable.size() + 2;
  if (version != kVersion) refuse(program, "is Python ", version);
  // Extension modules expect Python's functions to be global.
  if (dlopen(library, RTLD_NOW | RTLD_GLOBAL) == nullptr) {
    refuse(program, "has no library that loads (", dlerror(), ")");
  }
  return executable;
}

void check(const PyStatus& status) {
  if (OD_PY(PyStatus_Exception, status) == 0) return;
  fail(OD_ERROR_PLUGIN, "cannot start Python: ", status.err_msg != nullptr ? status.err_msg : "");
}

// The host keeps its locale, its signals and its C streams.
void start(const std::string& executable) {
  PyPreConfig early;
  OD_PY(PyPreConfig_InitPythonConfig, &early);
  early.configure_locale = 0;
  early.utf8_mode = 1;
  check(OD_PY(Py_PreInitialize, &early));

  PyConfig config;
  OD_PY(PyConfig_InitPythonConfig, &config);
  config.install_signal_handlers = 0;
  config.configure_c_stdio = 0;
  config.parse_argv = 0;
  config.buffered_stdio = 0;  // nothing would flush them at exit
  PyStatus status =
      OD_PY(PyConfig_SetBytesString, &config, &config.program_name, executable.c_str());
  if (OD_PY(PyStatus_Exception, status) == 0) status = OD_PY(Py_InitializeFromConfig, &config);
  OD_PY(PyConfig_Clear, &config);
  check(status);
  OD_PY(PySys_SetObject, "opdock_embedded", checked(OD_PY(PyBool_FromLong, 1)).get());
  OD_PY(PyEval_SaveThread);
}

// The package of an installation, or of a build folder, may not be on Python's own path.
void expose_package() {
  PyObject* search_path = OD_PY(PySys_GetObject, "path");
  for (const char* relative : {OPDOCK_PACKAGE_FROM_PLUGINS, "../bindings/python"}) {
    const fs::path folder = (kOwnFolder / relative).lexically_normal() / "";
    if (!folder.is_absolute() || !is_there(folder / "opdock/__init__.py")) continue;
    const Object entry = checked(OD_PY(PyUnicode_DecodeFSDefault, folder.parent_path().c_str()));
    if (search_path != nullptr && OD_PY(PySequence_Contains, search_path, entry.get()) == 0) {
      OD_PY(PyList_Insert, search_path, 0, entry.get());
    }
    break;
  }
  if (OD_PY(PyErr_Occurred) != nullptr) throw Raised();
}

}  // namespace

void need_interpreter() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (dlsym(RTLD_DEFAULT, "Py_IsInitialized") == nullptr) {
    start(load_library());
  } else if (!is_running()) {
    fail(OD_ERROR_PLUGIN, "this process has a Python library that is not running; start it first");
  }
}

Object import_from_package(const char* module) {
  if (OD_PY(PyDict_GetItemString, OD_PY(PyImport_GetModuleDict), "opdock") == nullptr) {
    expose_package();
  }
  const std::string name = text("opdock.", module);
  return checked(OD_PY(PyImport_ImportModule, name.c_str()));
}

}  // namespace od::python
