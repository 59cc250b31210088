# Debian ships doctest without a pkg-config file.
cpp.has_header('doctest/doctest.h', required: true)

test_dep = declare_dependency(
  include_directories: '.',
  dependencies: [abi_dep, dependency('threads'), dependency('dl')],
)

# Test code gains nothing from the optimiser's slowest passes.
quick = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []

# With -Dcpp_args=-fsanitize=fuzzer-no-link, code tells libFuzzer which ways it takes.
has_fuzzer = '-fsanitize=fuzzer-no-link' in get_option('cpp_args')
not_fuzzed = has_fuzzer ? ['-fno-sanitize=fuzzer-no-link'] : []

helpers = [
  shared_module(
    'mock',
    'mock/backend.cpp',
    name_prefix: '',
    dependencies: [test_dep, backend_dep],
    gnu_symbol_visibility: 'hidden',
    override_options: quick,
  ),
]

fixtures = {
  'door': ['door.c'],
  'answer': ['answer.c'],
  'answer_43': ['answer.c', '-DANSWER=43'],
  'resident': ['answer.c'],
  'no_entry': ['answer.c', '-DENTRY=something_else'],
  'major_2': ['answer.c', '-DMAJOR=2'],
  'minor_99': ['answer.c', '-DMINOR=99'],
  'malformed': ['answer.c', '-DSECOND_OP="not a name"'],
  'clash': ['answer.c', '-DSECOND_OP="core.add"'],
  'refuses': ['answer.c', '-DREFUSAL="no licence key"'],
  'kit': ['kit.cpp'],
  'faulty': ['faulty.cpp'],
  'answers': ['answers.cpp'],
  'model': ['model.cpp'],
  'honest': ['honest.cpp'],
  'throws': ['throws.cpp'],
  'wild_name': ['throws.cpp', '-DWILD_NAME'],
  'late': ['late.cpp', '-DFACTOR=3.0'],
  'mistyped': ['late.cpp', '-DFACTOR="three"'],
}
foreach name, recipe : fixtures
  flags = recipe.get(1, [])
  helpers += shared_module(
    name,
    'fixtures' / recipe[0],
    name_prefix: '',
    c_args: [flags, '-pedantic-errors'],
    cpp_args: [flags, cpp.get_supported_arguments('-fno-gnu-unique')],
    link_args: name == 'resident' ? '-Wl,-z,nodelete' : [],
    dependencies: test_dep,
    override_options: quick,
  )
endforeach

sources = files(
  'plugins/codec/jpeg_test.cpp',
  'plugins/core/arithmetic_test.cpp',
  'plugins/core/cast_test.cpp',
  'plugins/core/copy_test.cpp',
  'plugins/core/large_test.cpp',
  'plugins/image/blur_test.cpp',
  'plugins/image/gray_test.cpp',
  'plugins/image/kit_test.cpp',
  'plugins/image/pixels_test.cpp',
  'plugins/image/place_test.cpp',
  'plugins/image/resize_test.cpp',
  'plugins/image/sobel_test.cpp',
  'runtime/batch_test.cpp',
  'runtime/capture_test.cpp',
  'runtime/descriptor_test.cpp',
  'runtime/diagnostics_test.cpp',
  'runtime/dispatch_test.cpp',
  'runtime/fallback_test.cpp',
  'runtime/graph_parts_test.cpp',
  'runtime/graph_plan_test.cpp',
  'runtime/graph_test.cpp',
  'runtime/heap_test.cpp',
  'runtime/loader_test.cpp',
  'runtime/loading_test.cpp',
  'runtime/pool_test.cpp',
  'runtime/replay_test.cpp',
  'runtime/services_test.cpp',
  'runtime/starvation_test.cpp',
  'runtime/stream_test.cpp',
  'runtime/stress_test.cpp',
  'runtime/tensor_test.cpp',
  'runtime/variables_test.cpp',
  'runtime/version_test.cpp',
  'support/devices.cpp',
  'support/heap.cpp',
  'support/main.cpp',
  'support/ops.cpp',
  'support/tensors.cpp',
)
if have_cuda
  sources += files('runtime/cuda_test.cpp')
  foreach name, source : {'negate': 'negate.cu', 'faulty_cuda': 'faulty.cu'}
    helpers += shared_module(
      name,
      'fixtures' / source,
      name_prefix: '',
      dependencies: [abi_dep, cuda_dep],
      link_language: 'cpp',
    )
  endforeach
endif

vulkan_deps = []
if have_vulkan
  sources += files('runtime/vulkan_test.cpp')
  vulkan_deps += shader_deps['tests']
endif
if vulkan_loader.found()
  sources += files('runtime/vulkan_adoption_test.cpp', 'support/vulkan_app.cpp')
endif

tests = executable(
  'opdock-tests',
  sources,
  cpp_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS', '-Wno-missing-field-initializers', not_fuzzed],
  cpp_pch: standard_pch,
  dependencies: [
    test_dep,
    opdock_dep,
    hwy_dep,
    jpeg_dep,
    have_cuda ? cuda_dep : [],
    vulkan_deps,
    vulkan_loader,
  ],
  override_options: quick + as_one_file,
)

foreach name, filter : {
  'runtime': ['--source-file-exclude=*/plugins/*', '--test-case-exclude=*[cuda],*[vulkan]'],
  'plugins': ['--source-file=*/plugins/*', '--test-case-exclude=*[cuda],*[vulkan]'],
  'cuda': ['--test-case=*[cuda]'],
  'vulkan': ['--test-case=*[vulkan]'],
}
  test(name, tests, args: filter, depends: [helpers, plugins, backends], timeout: 1800)
endforeach

# What the C++ tests need, without the tools.
alias_target('test-parts', tests, helpers, plugins, backends)

# A C host of Python operators, as a program and as a library for a Python process.
executable('host', 'fixtures/host.c', dependencies: [test_dep, opdock_dep])
shared_module('host', 'fixtures/host.c', dependencies: [test_dep, opdock_dep])

subdir('fuzz')
subdir('portability')
