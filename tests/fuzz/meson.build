parsers_of = {
  'chain': ['tools/cli/inspect/vocabulary', 'tools/cli/run/chain', 'tools/cli/run/program'],
  'npy': ['tools/cli/files/input_file', 'tools/cli/files/npy', 'tools/cli/files/npy_header'],
  'tar': [
    'runtime/loader/tar/archive',
    'runtime/loader/tar/members',
    'runtime/loader/tar/patterns',
    'runtime/support/names',
  ],
}
# The targets for images share these, which are compiled once.
codec_parts = []
if has_fuzzer
  codec_parts = static_library(
    'codec-parts',
    decoder_sources,
    include_directories: '../../plugins',
    dependencies: [abi_dep, format_deps, kernel_text_dep],
    build_by_default: false,
  )
endif

fuzzers = []
foreach name : ['chain', 'exif', 'graph', 'image', 'jpeg', 'npy', 'tar', 'tensor']
  parsers = []
  foreach source : parsers_of.get(name, [])
    parsers += files(f'../../@source@.cpp')
  endforeach
  # Elsewhere they are only listed, for the linter.
  fuzzers += executable(
    name,
    ['entry.cpp', name + '.cpp', name == 'jpeg' ? 'jpeg_on_host.cpp' : [], has_fuzzer ? parsers : []],
    include_directories: ['../../plugins', name == 'tar' ? '../../runtime' : '../../tools/cli'],
    dependencies: [opdock_dep, fmt_headers, json_dep, kernel_text_dep],
    link_with: codec_parts,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers, plugins)
