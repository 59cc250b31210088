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

installed_kit = meson.project_source_root() / 'abi/opdock/kit'
kit_engines = files(
  installed_kit / 'engines.cpp',
  'host/cpu_histogram.cpp',
  'host/cpu_reduce.cpp',
  'host/cpu_tables.cpp',
  'host/gpu.cpp',
  'host/vectors.cpp',
)
kit_sources = kit_engines
kit_units = {}
foreach name : kit_files
  units = {}
  foreach language : ['cpp', 'cu', 'comp']
    units += {
      language: configure_file(
        input: installed_kit / f'unit.@language@.in',
        output: f'@name@.@language@',
        configuration: {'NAME': name, 'FILE': f'image/ops/@name@.kit'},
      ),
    }
  endforeach
  kit_units += {name: [units['cpp'], have_cuda ? units['cu'] : []]}
  kit_sources += kit_units[name]
  if have_vulkan
    kit_sources += custom_target(
      input: units['comp'],
      output: f'@name@_shader.h',
      depfile: f'@name@.d',
      command: [compile_shader, '-I' + meson.current_source_dir() / '..', '--vn', 'kShader'],
    )
  endif
endforeach

kit_dep = declare_dependency(
  sources: kit_sources,
  compile_args: ['-DOD_KIT_OWN_VECTORS', '-DOD_KIT_PRELUDE="kit/host/engines.hpp"'],
  dependencies: kernel_text_dep,
)
