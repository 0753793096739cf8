core_include = include_directories('.')
core_sources = []
core_dependencies = [
  dependency('gio-unix-2.0', version: '>= 2.74', include_type: 'system'),
  dependency('libarchive'),
  dependency('liblzma'),
  dependency('libzstd'),
  dependency('zlib'),
  dependency('threads'),
  cc.find_library('m'),
]

# A reader's folder adds its name here and defines `tm_format_NAME` (formats/format.h).
formats = []

subdir('base')
subdir('store')
subdir('formats')
subdir('symbols')
subdir('analysis')
subdir('compare')
subdir('findings')
subdir('export')
subdir('record')

format_list = ''
foreach name : formats
  format_list += 'X(@0@) '.format(name)
endforeach
configure_file(output: 'format-list.h', configuration: {'TM_EACH_FORMAT(X)': format_list})

core_library = static_library('tidemark-core', core_sources,
  include_directories: core_include, dependencies: core_dependencies)
core = declare_dependency(link_with: core_library,
  include_directories: core_include, dependencies: core_dependencies)
