# Each is a file of image/ops, which is compiled as C++, as CUDA and as GLSL.
kit_files = [
  'alpha',
  'autocontrast',
  'blur',
  'brightness',
  'carry',
  'contrast',
  'deep',
  'equalize',
  'gray',
  'hue',
  'invert',
  'letterbox',
  'lookup',
  'move',
  'patch',
  'posterize',
  'saturation',
  'sharpness',
  'smooth',
  'solarize',
  'threshold',
  'warp',
  'yuv',
]

kit_sources = files(
  'host/cpu_gather.cpp',
  'host/cpu_maps.cpp',
  'host/cpu_reduce.cpp',
  'host/cpu_tables.cpp',
  'host/gpu.cpp',
  'host/launcher.cpp',
  'host/samples.cpp',
  'host/vectors.cpp',
)
foreach name : kit_files
  units = {}
  foreach language : ['cpp', 'cu', 'comp']
    units += {
      language: configure_file(
        input: f'unit.@language@.in',
        output: f'@name@.@language@',
        configuration: {'NAME': name, 'FILE': f'image/ops/@name@.kit'},
      ),
    }
  endforeach
  kit_sources += [units['cpp'], have_cuda ? units['cu'] : []]
  if have_vulkan
    kit_sources += custom_target(
      input: units['comp'],
      output: f'@name@.h',
      depfile: f'@name@.d',
      command: [compile_shader, '-I' + meson.current_source_dir() / '..', '--vn', 'kShader'],
    )
  endif
endforeach

kit_dep = declare_dependency(sources: kit_sources, dependencies: kernel_text_dep)
