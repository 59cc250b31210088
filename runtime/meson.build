version = meson.project_version()
backend_dep = declare_dependency(
  include_directories: '.',
  compile_args: f'-DOPDOCK_VERSION="@version@"',
  dependencies: abi_dep,
)

include_from_libdir = fs.relative_to(prefix / include_dir, prefix / lib_dir)

libopdock = shared_library(
  'opdock',
  files(
    'backends/cpu/cpu_backend.cpp',
    'c_api/calls.cpp',
    'c_api/devices.cpp',
    'c_api/diagnostics.cpp',
    'c_api/host_table.cpp',
    'c_api/library.cpp',
    'c_api/plugins.cpp',
    'c_api/tensors.cpp',
    'c_api/vulkan.cpp',
    'device/device.cpp',
    'device/devices.cpp',
    'device/fence.cpp',
    'device/pool.cpp',
    'device/queue.cpp',
    'device/storage.cpp',
    'device/trace.cpp',
    'device/tracked.cpp',
    'dispatch/account.cpp',
    'dispatch/direct.cpp',
    'dispatch/execution.cpp',
    'dispatch/fallback.cpp',
    'dispatch/inputs.cpp',
    'dispatch/invocation.cpp',
    'dispatch/outputs.cpp',
    'dispatch/overlap.cpp',
    'dispatch/plan.cpp',
    'dispatch/prepared.cpp',
    'dispatch/random_keys.cpp',
    'dispatch/run.cpp',
    'dispatch/selection.cpp',
    'dispatch/services.cpp',
    'dispatch/shaders.cpp',
    'dispatch/shapes.cpp',
    'dispatch/staging.cpp',
    'registry/attrs.cpp',
    'registry/descriptor.cpp',
    'registry/library.cpp',
    'registry/loading.cpp',
    'registry/op.cpp',
    'registry/plugin.cpp',
    'registry/registry.cpp',
    'support/arena.cpp',
    'support/failure.cpp',
    'support/log.cpp',
    'support/names.cpp',
    'support/paths.cpp',
    'support/process.cpp',
    'support/thread_pool.cpp',
    'tensor/exchange.cpp',
    'tensor/tensor.cpp',
    'tensor/transfer.cpp',
  ),
  # Its loops run over a few axes or arguments, where setting up vectors costs more than it saves.
  cpp_args: [f'-DOPDOCK_INCLUDE_FROM_LIBDIR="@include_from_libdir@"', '-fno-tree-vectorize'],
  dependencies: [backend_dep, dependency('threads'), dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  # Its threads and its tensors' deleters outlive a host's dlclose.
  link_args: [
    '-Wl,-z,nodelete',
    '-Wl,-Bsymbolic-functions',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  soversion: 1,
  install: true,
  install_dir: lib_dir,
)
opdock_dep = declare_dependency(link_with: libopdock, dependencies: abi_dep)

subdir('backends')

beside = meson.current_build_dir() / 'opdock'
run_command(
  python,
  files('../scripts/link_build_tree.py'),
  [beside / 'backends', meson.current_build_dir() / 'backends'],
  [beside / 'plugins', meson.project_build_root() / 'plugins'],
  [beside / 'include/dlpack', dlpack_dir],
  [beside / 'include/opdock', meson.project_source_root() / 'abi/opdock'],
  check: true,
)
