# Built with the tests, so that the linters see them. Each file also says how to build it alone.
shared_module('invert', 'c_plugin/invert.c', name_prefix: '', dependencies: abi_dep)
shared_module('scale', 'cpp_plugin/scale.cpp', name_prefix: '', dependencies: abi_dep)
shared_module('histogram', 'cpp_plugin/histogram.cpp', name_prefix: '', dependencies: abi_dep)
executable('dlopen_host', 'hosts/dlopen_host.c', dependencies: [abi_dep, dependency('dl')])
executable('host', 'hosts/host.cpp', dependencies: opdock_dep)
executable('run_graph', 'imagenet/run_graph.c', dependencies: opdock_dep)
executable('serve', 'serving/serve.cpp', dependencies: opdock_dep)
if have_onnxruntime
  # Linking it needs ONNX Runtime's library.
  static_library('run_onnx', 'hosts/run_onnx.c', c_args: onnxruntime_args)
endif
if have_cuda
  shared_module(
    'blend',
    'cuda_plugin/blend.cu',
    name_prefix: '',
    dependencies: [abi_dep, cuda_dep],
    link_language: 'cpp',
  )
endif
if have_vulkan
  darken = custom_target(
    input: 'vulkan_plugin/darken.comp',
    output: 'darken.h',
    command: [glslang, '--quiet', '--target-env', 'vulkan1.2', '--vn', 'kDarken', '@INPUT@', '-o', '@OUTPUT@'],
  )
  shared_module('darken', 'vulkan_plugin/darken.cpp', darken, name_prefix: '', dependencies: abi_dep)
endif
if vulkan_loader.found()
  executable(
    'vulkan_app',
    'vulkan_host/app.cpp',
    cpp_args: '-Wno-missing-field-initializers',
    dependencies: [opdock_dep, vulkan_loader],
  )
endif

# rmsnorm/ is a project of its own. Its plugin is built here too, for the benchmark.
norms = files('rmsnorm/cpu.cpp', 'rmsnorm/norms.cpp') + (have_cuda ? files('rmsnorm/cuda.cu') : [])
if have_vulkan
  norms += files('rmsnorm/vulkan.cpp')
  norms += custom_target(
    input: 'rmsnorm/rms_norm.comp',
    output: 'rms_norm.h',
    depfile: 'rms_norm.d',
    command: [compile_shader, '--vn', 'kRmsNorm'],
  )
endif
shared_module(
  'norms',
  norms,
  name_prefix: '',
  cpp_args: plugin_args + simd_args,
  dependencies: [abi_dep, have_cuda ? cuda_dep : []],
  link_language: 'cpp',
  gnu_symbol_visibility: 'hidden',
)
