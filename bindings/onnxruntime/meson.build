# Only ONNX Runtime's header is needed.
folder = get_option('onnxruntime_include')
onnxruntime_args = folder != '' ? ['-isystem', folder] : []
have_onnxruntime = cpp.has_header('onnxruntime_c_api.h', args: onnxruntime_args, required: folder != '')
if have_onnxruntime
  shared_module(
    'opdock_onnxruntime',
    files('library.cpp', 'node.cpp'),
    cpp_args: onnxruntime_args,
    dependencies: opdock_dep,
    gnu_symbol_visibility: 'hidden',
    # Its operators outlive the session that unloads it.
    link_args: [module_link_args, '-Wl,-z,nodelete'],
    build_rpath: meson.project_build_root() / 'runtime',
    install: true,
    install_dir: lib_dir,
    install_rpath: '$ORIGIN',
  )
  run_command(
    python,
    meson.project_source_root() / 'scripts/link_build_tree.py',
    meson.project_build_root() / 'runtime/libopdock_onnxruntime.so',
    meson.current_build_dir() / 'libopdock_onnxruntime.so',
    check: true,
  )
endif
