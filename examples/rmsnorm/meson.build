project(
  'norms',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.1',
  default_options: ['buildtype=release', 'warning_level=2'],
)

opdock = find_program('opdock')
include = '-I' + run_command(opdock, 'config', '--include-dir', check: true).stdout().strip()
has_cuda = add_languages('cuda', native: false, required: false)
glslang = find_program('glslangValidator', 'glslang', required: false)
flags = [include, '-std=c++20']
flags += ['-DOPDOCK_CUDA=' + has_cuda.to_int().to_string()]
flags += ['-DOPDOCK_VULKAN=' + glslang.found().to_int().to_string()]

sources = ['norms.cpp', 'cpu.cpp', has_cuda ? 'cuda.cu' : []]
if glslang.found()
  sources += 'vulkan.cpp'
  sources += custom_target(
    input: 'rms_norm.comp',
    output: 'rms_norm.h',
    command: [glslang, '--quiet', '--target-env', 'vulkan1.2', include, '--vn', 'kRmsNorm', '@INPUT@', '-o', '@OUTPUT@'],
  )
endif

code = shared_module(
  'norms_code',
  sources,
  cpp_args: [flags, '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math'],
  cuda_args: [flags, '--fmad=false', '--expt-relaxed-constexpr', '-arch=sm_80'],
  dependencies: has_cuda ? dependency('cuda', modules: ['cudart_static'], static: true) : [],
  link_language: 'cpp',
  gnu_symbol_visibility: 'hidden',
)

plugin = custom_target(
  input: code,
  output: 'norms.so',
  command: [opdock, 'manifest', '@INPUT@', '-o', '@OUTPUT@'],
  install: true,
  install_dir: import('python').find_installation(pure: false).get_install_dir() / 'opdock_norms',
)

test('check', opdock, args: ['check', plugin, '--reference', files('reference.py')], timeout: 600)
