modules = {}
if have_cuda
  modules += {'cuda': [files('cuda/cuda_backend.cpp', 'cuda/kernels.cu'), cuda_dep]}
endif
if have_vulkan
  sources = files(
    'vulkan/api.cpp',
    'vulkan/context.cpp',
    'vulkan/features.cpp',
    'vulkan/heap.cpp',
    'vulkan/instance.cpp',
    'vulkan/link.cpp',
    'vulkan/pipelines.cpp',
    'vulkan/progress.cpp',
    'vulkan/ring.cpp',
    'vulkan/timeline.cpp',
    'vulkan/timestamps.cpp',
    'vulkan/vulkan_backend.cpp',
  )
  modules += {'vulkan': [sources, [shader_deps['common'], dependency('threads')]]}
endif

backends = []
foreach name, parts : modules
  backends += shared_module(
    name,
    parts[0],
    name_prefix: '',
    # Vulkan's structs are filled by naming the few members that are not zero.
    cpp_args: '-Wno-missing-field-initializers',
    dependencies: [backend_dep, parts[1], dependency('dl')],
    cpp_pch: name == 'vulkan' ? standard_pch : [],
    override_options: as_one_file,
    gnu_symbol_visibility: 'hidden',
    link_language: 'cpp',
    link_args: [module_link_args, '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
    link_depends: 'exports.map',
    install: true,
    install_dir: private_dir / 'backends',
  )
endforeach
