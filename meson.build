project(
  'opdock',
  ['c', 'cpp'],
  version: '1.1.0',
  license: 'Apache-2.0',
  license_files: 'LICENSE',
  meson_version: '>=1.4',
  default_options: [
    'buildtype=release',
    'c_std=c99',
    'cpp_std=c++20',
    'cuda_std=c++20',
    'warning_level=2',
    'libdir=lib',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
python = import('python').find_installation(pure: false)

# A fused multiply-add rounds once where the other devices round twice.
add_project_arguments('-ffp-contract=off', language: ['c', 'cpp'])
add_project_arguments('-fvisibility-inlines-hidden', language: 'cpp')

nvcc = find_program('nvcc', version: '>=12.0', required: get_option('cuda'))
have_cuda = nvcc.found() and add_languages('cuda', native: false, required: get_option('cuda'))
if have_cuda
  cuda_dep = dependency('cuda', modules: ['cudart_static'], static: true, include_type: 'system')
  cuda_args = ['--fmad=false', '--expt-relaxed-constexpr', '-Xfatbin=-compress-all']
  cuda_args += ['-Xcompiler=-fvisibility=hidden']
  gpu_archs = get_option('gpu_archs')
  if gpu_archs in [['auto'], ['all']]
    found = run_command(python, 'scripts/gpu_archs.py', nvcc.full_path(), gpu_archs, check: true)
    gpu_archs = found.stdout().strip().split(',')
  endif
  foreach arch : gpu_archs
    cuda_args += f'-gencode=arch=compute_@arch@,code=sm_@arch@'
  endforeach
  newest = gpu_archs[-1]
  cuda_args += f'-gencode=arch=compute_@newest@,code=compute_@newest@'
  add_project_arguments(cuda_args, language: 'cuda')
endif

# The loader is opened at run time, so only its headers are needed.
glslang = find_program('glslangValidator', 'glslang', required: get_option('vulkan'))
have_vulkan = glslang.found() and cpp.has_header_symbol(
  'vulkan/vulkan.h',
  'VK_API_VERSION_1_3',
  required: get_option('vulkan'),
)

want_python = get_option('wheel') ? true : get_option('python')
python_dep = python.dependency(embed: false, required: want_python, include_type: 'system')
have_python = python_dep.found() and import('python').find_installation(
  modules: ['nanobind', 'numpy'],
  required: want_python,
).found()
if have_python
  ask = 'import nanobind, numpy; print(nanobind.__path__[0]); print(numpy.get_include())'
  answers = run_command(python, '-c', ask, check: true).stdout().splitlines()
  nanobind_dir = answers[0]
  # pip installs these in a new folder for each build. Through links, ccache sees the same paths.
  python_includes = []
  foreach name, folder : {
    'nanobind': nanobind_dir / 'include',
    'robin_map': nanobind_dir / 'ext/robin_map/include',
    'numpy': answers[1],
  }
    link = meson.current_build_dir() / 'include' / name
    run_command(python, 'scripts/link_build_tree.py', link, folder, check: true)
    python_includes += ['-isystem', link]
  endforeach
  python_deps = [python_dep, declare_dependency(compile_args: python_includes)]
endif

# A wheel keeps everything inside the package.
prefix = get_option('prefix')
package_dir = python.get_install_dir() / 'opdock'
if get_option('wheel')
  bin_dir = package_dir / 'bin'
  include_dir = package_dir / 'include'
  lib_dir = package_dir / 'lib'
else
  bin_dir = get_option('bindir')
  include_dir = get_option('includedir')
  lib_dir = get_option('libdir')
endif
private_dir = lib_dir / 'opdock'

# Meson lets a module have undefined symbols, which would show only as it is loaded.
module_link_args = get_option('b_lundef') ? ['-Wl,--no-undefined'] : []

# Reading the standard library is most of the time that a source takes.
standard_pch = meson.project_source_root() / 'pch/standard.hpp'
# Clang's precompiled header names its source by the full path, so ccache may not lend it to another
# checkout. ccache makes paths relative, but for those in a macro.
if cpp.get_id() == 'clang'
  add_project_arguments(f'-DOPDOCK_PCH="@standard_pch@"', '-Xclang', '-fno-pch-timestamp', language: 'cpp')
endif

# The sanitizers' builds are made once and not edited, so there a large target is compiled as one
# file. Its sources' private names must therefore differ.
as_one_file = get_option('b_sanitize') != 'none' ? ['unity=on', 'unity_size=1000'] : []

subdir('abi')
subdir('platform')
subdir('shaders')
subdir('runtime')
subdir('plugins')
subdir('tools')
subdir('bindings/onnxruntime')
if have_python
  subdir('bindings/python')
endif
if get_option('tests')
  vulkan_loader = dependency(have_vulkan ? 'vulkan' : '', required: false)
  subdir('examples')
  subdir('tests')
endif

summary(
  {'CUDA': have_cuda, 'Vulkan': have_vulkan, 'Python': have_python, 'ONNX Runtime': have_onnxruntime},
  bool_yn: true,
)
summary('DLPack', dlpack_header)
