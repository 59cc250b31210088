# Only ./dev test --arm and --vulkan build these.
parts = [
  executable(
    'digests',
    'digests.cpp',
    objects: opdock_cli.extract_objects(
      'cases/attributes.cpp',
      'cases/case.cpp',
      'cases/derive.cpp',
      'cases/elements.cpp',
      'check/reshape.cpp',
      'inspect/vocabulary.cpp',
    ),
    include_directories: '../../tools/cli',
    dependencies: opdock_dep,
    build_by_default: false,
  ),
]
if vulkan_loader.found()
  parts += executable(
    'compile-pipelines',
    'compile_pipelines.cpp',
    cpp_args: '-Wno-missing-field-initializers',
    dependencies: vulkan_loader,
    build_by_default: false,
  )
  parts += shared_library(
    'vulkan',
    'recorder.c',
    c_args: '-D_GNU_SOURCE',
    dependencies: dependency('dl'),
    soversion: 1,
    build_by_default: false,
  )
endif
alias_target('portability-parts', parts, plugins)
