# Paths in plugins/.
needed = ['image/images.cpp', 'image/sobel/cpu.cpp', 'image/sobel/op.cpp']
needed += have_cuda ? ['image/sobel/cuda.cu', 'image/sobel/cuda_aligned.cu'] : []
needed += have_vulkan ? ['common/vulkan/baseline.cpp', 'image/sobel/vulkan.cpp'] : []
edges = shared_module(
  'edges',
  'plugin.cpp',
  objects: plugin_named['image'].extract_objects(needed, kit_engines, kit_units['gray']),
  name_prefix: '',
  cpp_args: plugin_args,
  include_directories: '../../plugins',
  dependencies: [abi_dep, kernel_text_dep, copy_dep, have_cuda ? cuda_dep : []],
  gnu_symbol_visibility: 'hidden',
  link_args: [module_link_args, plugin_exports],
)

demo = executable('opdock-demo', 'demo.cpp', dependencies: opdock_dep)
alias_target('demo-parts', demo, edges, plugin_named['codec'], backends)
