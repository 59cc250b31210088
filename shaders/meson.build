# Each shader becomes a header, "shaders/NAME.h", with its SPIR-V in an array named like kName.
# An entry is a source, or a source and the macro that makes a variant of it.
shaders = {
  'common': {
    'baseline': ['common/baseline.comp'],
    'gather': ['common/gather.comp'],
    'gather_by_words': ['common/gather.comp', '-DBY_WORDS'],
  },
  'core': {
    'arithmetic': ['core/arithmetic.comp'],
    'arithmetic_double': ['core/arithmetic.comp', '-DDOUBLE'],
    'byte_tiles': ['core/byte_tiles.comp'],
    'cast': ['core/cast.comp'],
    'planes': ['core/planes.comp'],
    'stack': ['core/stack.comp'],
    'tiles': ['core/tiles.comp'],
  },
  'codec': {'jpeg_decoder': ['codec/jpeg.comp']},
  'tests': {'lookup': ['../tests/fixtures/lookup.comp']},
  'image': {
    'blur_bytes': ['image/blur_bytes.comp'],
    'blur_tiles': ['image/blur_tiles.comp'],
    'normalize': ['image/normalize.comp'],
    'place': ['image/place.comp'],
    'resize_bytes': ['image/resize_bytes.comp'],
    'resize_enlarge': ['image/resize_enlarge.comp'],
    'resize_shrink': ['image/resize_shrink.comp'],
    'resize_shrink_dots': ['image/resize_shrink.comp', '-DDOTS'],
    'resize_tiles': ['image/resize_tiles.comp'],
    'resize_weights': ['image/resize_weights.comp'],
    'resize_wide': ['image/resize_wide.comp'],
    'sobel_packed': ['image/sobel_packed.comp'],
    'sobel_plain': ['image/sobel_plain.comp'],
    'upload': ['image/upload.comp'],
  },
}

# Those of kit/ and codec/ compile as CUDA too.
kernel_text_dep = declare_dependency(include_directories: '.')

shader_dir = meson.current_source_dir()
compile_shader = [glslang, '--quiet', '--target-env', 'vulkan1.2', '-g0', '-I' + shader_dir]
compile_shader += ['-I' + meson.project_source_root() / 'abi']
compile_shader += ['--depfile', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@']

shader_deps = {}
foreach user, sources : have_vulkan ? shaders : {}
  headers = []
  foreach name, recipe : sources
    variable = 'k'
    foreach word : name.split('_')
      variable += word.substring(0, 1).to_upper() + word.substring(1)
    endforeach
    headers += custom_target(
      input: recipe[0],
      output: f'@name@.h',
      depfile: f'@name@.d',
      command: [compile_shader, recipe.get(1, []), '--vn', variable],
    )
  endforeach
  shader_deps += {
    user: declare_dependency(sources: headers, include_directories: '..'),
  }
endforeach
