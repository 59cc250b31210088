platform_sources = {'linux': files('elf.cpp', 'linux.cpp', 'linux_cores.cpp')}
system = host_machine.system()
assert(system in platform_sources, f'opdock has no port to @system@; see platform/platform.hpp')

platform_dep = declare_dependency(
  include_directories: '.',
  link_with: static_library(
    'platform',
    platform_sources[system],
    dependencies: [abi_dep, dependency('threads'), dependency('dl')],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)
