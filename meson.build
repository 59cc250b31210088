project(
  'opdock',
  ['c', 'cpp'],
  version: '1.0.0',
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
python = find_program('python3')

# A fused multiply-add rounds once where the other devices round twice.
add_project_arguments('-ffp-contract=off', language: ['c', 'cpp'])
add_project_arguments('-fvisibility-inlines-hidden', language: 'cpp')

nvcc = find_program('nvcc', version: '>=12.0', required: get_option('cuda'))
have_cuda = nvcc.found() and add_languages('cuda', native: false, required: get_option('cuda'))
if have_cuda
  cuda_dep = dependency('cuda', modules: ['cudart_static'], static: true, include_type: 'system')
  cuda_args = ['--fmad=false', '--expt-relaxed-constexpr', '-Xfatbin=-compress-all']
  cuda_args += ['-Xcompiler=-fvisibility=hidden']
  foreach arch : get_option('gpu_archs')
    cuda_args += f'-gencode=arch=compute_@arch@,code=sm_@arch@'
  endforeach
  newest = get_option('gpu_archs')[-1]
  cuda_args += f'-gencode=arch=compute_@newest@,code=compute_@newest@'
  add_project_arguments(cuda_args, language: 'cuda')
endif

private_dir = get_option('libdir') / 'opdock'

subdir('abi')
subdir('runtime')
subdir('plugins')
subdir('tools')
if get_option('tests')
  subdir('tests')
endif

summary({'CUDA': have_cuda, 'DLPack': dlpack_header}, bool_yn: true)
