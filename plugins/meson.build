hwy_dep = dependency('libhwy', version: '>=1.0', include_type: 'system')

plugin_args = [
  f'-DOPDOCK_VERSION="@version@"',
  '-DOPDOCK_CUDA=' + have_cuda.to_int().to_string(),
  '-DOPDOCK_VULKAN=' + have_vulkan.to_int().to_string(),
]
# Loops vectorise only where arithmetic may not trap or set errno. Results do not change.
simd_args = ['-fno-math-errno', '-fno-trapping-math', '-DHWY_DISABLED_TARGETS=HWY_SSSE3']

copy_dep = declare_dependency(
  link_with: static_library(
    'copy',
    files(
      'common/copy/cpu.cpp',
      'common/copy/cpu_simd.cpp',
      'common/copy/plan.cpp',
      'common/copy/transpose.cpp',
    ),
    cpp_args: simd_args,
    dependencies: [abi_dep, hwy_dep],
    gnu_symbol_visibility: 'hidden',
  ),
  dependencies: hwy_dep,
)

package_from_plugins = fs.relative_to(
  prefix / python.get_install_dir(),
  prefix / private_dir / 'plugins',
)

subdir('kit')
subdir('codec')

first_party = {
  'core': {
    'cpu': files(
      'core/arithmetic/cpu.cpp',
      'core/arithmetic/op.cpp',
      'core/cast/cpu.cpp',
      'core/cast/op.cpp',
      'core/copy/op.cpp',
      'core/formula/formula.cpp',
      'core/formula/op.cpp',
      'core/plugin.cpp',
      'core/stack/op.cpp',
      'core/transpose/op.cpp',
    ),
    'cuda': files(
      'core/arithmetic/cuda.cu',
      'core/cast/cuda.cu',
      'core/copy/cuda.cu',
      'core/copy/cuda_planes.cu',
      'core/copy/cuda_tiles.cu',
      'core/stack/cuda.cu',
    ),
    'vulkan': files(
      'core/arithmetic/vulkan.cpp',
      'core/cast/vulkan.cpp',
      'core/copy/vulkan.cpp',
      'core/map_vulkan.cpp',
      'core/stack/vulkan.cpp',
    ),
    'deps': [copy_dep],
  },
  'image': {
    'cpu': files(
      'image/blur/cpu.cpp',
      'image/blur/op.cpp',
      'image/blur/taps.cpp',
      'image/general.cpp',
      'image/images.cpp',
      'image/move/batches.cpp',
      'image/move/channels.cpp',
      'image/move/masks.cpp',
      'image/move/window.cpp',
      'image/normalize/cpu.cpp',
      'image/normalize/op.cpp',
      'image/normalize/scaling.cpp',
      'image/place/any.cpp',
      'image/place/cpu.cpp',
      'image/place/ops.cpp',
      'image/plugin.cpp',
      'image/regions.cpp',
      'image/resize/any.cpp',
      'image/resize/cpu.cpp',
      'image/resize/cpu_dots.cpp',
      'image/resize/cpu_pairs.cpp',
      'image/resize/cpu_simd.cpp',
      'image/resize/cpu_wide.cpp',
      'image/resize/ops.cpp',
      'image/resize/passes.cpp',
      'image/sobel/cpu.cpp',
      'image/sobel/op.cpp',
    ),
    'cuda': files(
      'image/blur/cuda.cu',
      'image/blur/cuda_bytes.cu',
      'image/normalize/cuda.cu',
      'image/place/cuda.cu',
      'image/resize/cuda.cu',
      'image/resize/cuda_bytes.cu',
      'image/resize/cuda_enlarge.cu',
      'image/resize/cuda_weights.cu',
      'image/resize/cuda_wide.cu',
      'image/sobel/cuda.cu',
      'image/sobel/cuda_aligned.cu',
    ),
    'vulkan': files(
      'image/blur/vulkan.cpp',
      'image/normalize/vulkan.cpp',
      'image/place/vulkan.cpp',
      'image/resize/vulkan.cpp',
      'image/resize/vulkan_weights.cpp',
      'image/sobel/vulkan.cpp',
    ),
    'deps': [copy_dep, kit_dep],
  },
  'codec': {
    'cpu': codec_sources + decoder_sources,
    'cuda': files('codec/decode/device/kernels.cu', 'codec/decode/host_batch_cuda.cpp'),
    'vulkan': [],
    'deps': [format_deps, kernel_text_dep],
  },
  'boxes': {'cpu': files('boxes/plugin.cpp'), 'cuda': [], 'deps': []},
  'points': {'cpu': files('points/plugin.cpp'), 'cuda': [], 'deps': []},
  'random': {
    'cpu': files(
      'random/box_sampler.cpp',
      'random/coin/op.cpp',
      'random/crop_box/op.cpp',
      'random/erase_box/op.cpp',
      'random/iou_crop/op.cpp',
      'random/numbers/distributions.cpp',
      'random/numbers/ops.cpp',
      'random/plugin.cpp',
    ),
    'cuda': [],
    'deps': [],
  },
}

if have_python
  first_party += {
    'python': {
      'cpu': files(
        'python/arguments.cpp',
        'python/callback.cpp',
        'python/cpython.cpp',
        'python/interpreter.cpp',
        'python/plugin.cpp',
        'python/shapes.cpp',
      ),
      'cuda': [],
      # Python's headers, and none of its library.
      'deps': [
        python_dep.partial_dependency(compile_args: true, includes: true),
        declare_dependency(compile_args: f'-DOPDOCK_PACKAGE_FROM_PLUGINS="@package_from_plugins@"'),
        dependency('dl'),
        platform_dep,
      ],
    },
  }
  fs.copyfile('python/opdock_reference.py', install: true, install_dir: private_dir / 'plugins')
  # For the headers that the plugin shares with the package.
  python_extension_dep = declare_dependency(include_directories: '.')
endif

# GCC 12 crashes where arm_sve.h follows a precompiled header.
plugin_pch = host_machine.cpu_family() == 'aarch64' ? [] : standard_pch

plugin_exports = '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'

plugins = []
plugin_named = {}
foreach name, parts : first_party
  with_cuda = have_cuda and parts['cuda'].length() > 0
  vulkan_dep = []
  if have_vulkan and 'vulkan' in parts
    vulkan_dep = declare_dependency(
      sources: [parts['vulkan'], files('common/vulkan/baseline.cpp')],
      dependencies: [shader_deps['common'], shader_deps[name]],
    )
  endif
  plugins += shared_module(
    name,
    parts['cpu'] + (with_cuda ? parts['cuda'] : []),
    name_prefix: '',
    cpp_args: plugin_args + simd_args,
    cpp_pch: parts['cpu'].length() > 4 ? plugin_pch : [],
    cuda_args: plugin_args,
    dependencies: [abi_dep, parts['deps'], with_cuda ? cuda_dep : [], vulkan_dep],
    gnu_symbol_visibility: 'hidden',
    link_language: 'cpp',
    link_args: [module_link_args, plugin_exports],
    link_depends: 'exports.map',
    install: true,
    install_dir: private_dir / 'plugins',
  )
  plugin_named += {name: plugins[-1]}
endforeach
