sources = files(
  '__init__.py',
  '__main__.py',
  '_arrays.py',
  '_bridging.py',
  '_callbacks.py',
  '_checks.py',
  '_compiling.py',
  '_descriptions.py',
  '_devices.py',
  '_errors.py',
  '_feeding.py',
  '_files.py',
  '_frameworks.py',
  '_graphs.py',
  '_help.py',
  '_list_files.py',
  '_loader.py',
  '_loader_state.py',
  '_namespaces.py',
  '_native.pyi',
  '_ops.py',
  '_parameters.py',
  '_plugins.py',
  '_recording.py',
  '_settings.py',
  '_shape_rules.py',
  '_sharding.py',
  '_sources.py',
  '_torch_autograd.py',
  '_torch_kernels.py',
  '_torch_names.py',
  '_tracing.py',
  '_trainers.py',
  '_values.py',
  '_variables.py',
  'jax.py',
  'py.typed',
  'stubs.py',
  'tensorflow.py',
  'torch.py',
)
python.install_sources(sources, subdir: 'opdock')
python_package = []
foreach source : sources
  python_package += fs.copyfile(source)
endforeach

# The package compiles these on first use, against the framework that it finds.
foreach name, parts : {
  'jax': files('../../jax/handler.cpp'),
  'tensorflow': files(
    '../../tensorflow/batches.cpp',
    '../../tensorflow/batches.hpp',
    '../../tensorflow/dataset_op.cpp',
  ),
}
  python.install_sources(parts, subdir: 'opdock/sources' / name)
  run_command(
    python,
    meson.project_source_root() / 'scripts/link_build_tree.py',
    meson.current_build_dir() / 'sources' / name,
    meson.project_source_root() / 'bindings' / name,
    check: true,
  )
endforeach

nanobind = static_library(
  'nanobind',
  nanobind_dir / 'src/nb_combined.cpp',
  cpp_args: ['-DNDEBUG', '-DNB_COMPACT_ASSERTIONS', '-fno-strict-aliasing', '-ffunction-sections'],
  dependencies: python_deps,
  gnu_symbol_visibility: 'hidden',
  override_options: 'warning_level=0',
  pic: true,
)

python_package += python.extension_module(
  '_native',
  files(
    '../native/array.cpp',
    '../native/array_types.cpp',
    '../native/attributes.cpp',
    '../native/call.cpp',
    '../native/callable.cpp',
    '../native/callback_arrays.cpp',
    '../native/callbacks.cpp',
    '../native/capsules.cpp',
    '../native/descriptions.cpp',
    '../native/devices.cpp',
    '../native/direct.cpp',
    '../native/dlpack.cpp',
    '../native/errors.cpp',
    '../native/exchange_api.cpp',
    '../native/graphs.cpp',
    '../native/loaders.cpp',
    '../native/module.cpp',
    '../native/numpy.cpp',
    '../native/operands.cpp',
    '../native/operators.cpp',
    '../native/results.cpp',
    '../native/shapes.cpp',
    '../native/sources.cpp',
    '../native/tensor.cpp',
    '../native/torch.cpp',
  ),
  cpp_args: ['-DNDEBUG', '-fno-strict-aliasing', '-fno-tree-vectorize'],
  cpp_pch: standard_pch,
  dependencies: [opdock_dep, python_deps, python_extension_dep],
  link_args: '-Wl,--gc-sections',
  link_with: nanobind,
  install: true,
  install_rpath: '$ORIGIN' / fs.relative_to(prefix / lib_dir, prefix / package_dir),
  subdir: 'opdock',
)
