codec_sources = files(
  'decode/batch.cpp',
  'decode/device/waves.cpp',
  'decode/host_batch.cpp',
  'decode/op.cpp',
  'encode/jpeg.cpp',
  'encode/op.cpp',
  'encode/png.cpp',
  'plugin.cpp',
)
# Those that read a file's bytes, which the fuzz targets link too.
decoder_sources = files(
  'decode/bmp.cpp',
  'decode/cpu/blocks.cpp',
  'decode/cpu/codes.cpp',
  'decode/cpu/colour.cpp',
  'decode/cpu/decoder.cpp',
  'decode/cpu/scan.cpp',
  'decode/device/plan.cpp',
  'decode/file.cpp',
  'decode/formats.cpp',
  'decode/jpeg.cpp',
  'decode/jpeg_markers.cpp',
  'decode/orientation.cpp',
  'decode/png.cpp',
  'decode/png_metadata.cpp',
  'decode/rows.cpp',
)

jpeg_dep = dependency('libjpeg', include_type: 'system')
format_deps = [
  hwy_dep,
  jpeg_dep,
  dependency('libpng', version: '>=1.6', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
]
formats = ['JPEG (libjpeg-turbo @0@)'.format(jpeg_dep.version()), 'PNG', 'BMP']

foreach name, parts : {
  'WebP': [dependency('libwebpdemux', required: get_option('webp'), include_type: 'system'), ['webp']],
  'GIF': [
    meson.get_compiler('cpp').find_library('gif', has_headers: 'gif_lib.h', required: get_option('gif')),
    ['gif'],
  ],
  'TIFF': [
    dependency('libtiff-4', version: '>=4.5', required: get_option('tiff'), include_type: 'system'),
    ['tiff', 'tiff_file'],
  ],
  'AVIF': [
    dependency('libavif', version: '>=0.11', required: get_option('avif'), include_type: 'system'),
    ['avif'],
  ],
}
  is_built = parts[0].found()
  format_deps += declare_dependency(
    compile_args: '-DOPDOCK_@0@=@1@'.format(name.to_upper(), is_built.to_int()),
    dependencies: parts[0],
  )
  foreach source : is_built ? parts[1] : []
    decoder_sources += files(f'decode/@source@.cpp')
  endforeach
  formats += is_built ? name : []
endforeach
if 'WebP' in formats
  codec_sources += files('encode/webp.cpp')
  format_deps += dependency('libwebp', include_type: 'system')
endif
summary('Formats', ', '.join(formats))
