cli_objects = {
  'chain': ['inspect/vocabulary.cpp', 'run/chain.cpp', 'run/program.cpp'],
  'npy': ['files/input_file.cpp', 'files/npy.cpp', 'files/npy_header.cpp'],
}
codec_objects = ['jpeg.cpp', 'orientation.cpp', 'png_metadata.cpp']

fuzzers = []
foreach name : ['chain', 'exif', 'graph', 'npy', 'tensor']
  parsers = []
  foreach source : cli_objects.get(name, [])
    parsers += files('../../tools/cli' / source)
  endforeach
  foreach source : name == 'exif' ? codec_objects : []
    parsers += files('../../plugins/codec/decode' / source)
  endforeach
  # Elsewhere they are only listed, for the linter.
  fuzzers += executable(
    name,
    ['entry.cpp', name + '.cpp', has_fuzzer ? parsers : []],
    include_directories: ['../../plugins', '../../tools/cli'],
    dependencies: [opdock_dep, fmt_headers, json_dep, jpeg_dep, zlib_dep],
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers, plugins)
