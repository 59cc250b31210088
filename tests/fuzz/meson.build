cli_objects = {
  'chain': ['inspect/vocabulary.cpp', 'run/chain.cpp', 'run/program.cpp'],
  'npy': ['files/input_file.cpp', 'files/npy.cpp', 'files/npy_header.cpp'],
}
# The two targets for images share these, which are compiled once.
codec_parts = []
if has_fuzzer
  codec_sources = []
  foreach name : ['device/plan', 'file', 'jpeg', 'jpeg_markers', 'orientation', 'png', 'png_metadata']
    codec_sources += files(f'../../plugins/codec/decode/@name@.cpp')
  endforeach
  codec_parts = static_library(
    'codec-parts',
    codec_sources,
    include_directories: '../../plugins',
    dependencies: [abi_dep, jpeg_dep, png_dep, zlib_dep, kernel_text_dep],
    build_by_default: false,
  )
endif

fuzzers = []
foreach name : ['chain', 'exif', 'graph', 'jpeg', 'npy', 'tensor']
  parsers = []
  foreach source : cli_objects.get(name, [])
    parsers += files('../../tools/cli' / source)
  endforeach
  # Elsewhere they are only listed, for the linter.
  fuzzers += executable(
    name,
    ['entry.cpp', name + '.cpp', name == 'jpeg' ? 'jpeg_on_host.cpp' : [], has_fuzzer ? parsers : []],
    include_directories: ['../../plugins', '../../tools/cli'],
    dependencies: [opdock_dep, fmt_headers, json_dep, kernel_text_dep],
    link_with: codec_parts,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers, plugins)
