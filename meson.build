project('tidemark', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=gnu17', 'cpp_std=gnu++17', 'buildtype=debugoptimized', 'warning_level=2',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DTM_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wformat=2', '-Wundef', '-Wvla', '-Wno-unused-parameter',
  '-Wno-missing-field-initializers', language: ['c', 'cpp'])
add_project_arguments('-Wmissing-prototypes', '-Wstrict-prototypes', '-Wwrite-strings',
  '-DG_LOG_DOMAIN="tidemark"', language: 'c')

gtk = dependency('gtk4', version: '>= 4.8', required: get_option('window'),
  include_type: 'system')
adwaita = dependency('libadwaita-1', version: '>= 1.2', required: get_option('window'),
  include_type: 'system')
with_window = gtk.found() and adwaita.found()

subdir('resources/presets')
subdir('core')
tsan_glib = static_library('tsan-glib', 'tests/support/tsan-glib.c',
  dependencies: core_dependencies, build_by_default: false)
if get_option('b_sanitize') == 'thread'
  core = declare_dependency(dependencies: core, link_whole: tsan_glib)
endif
if with_window
  subdir('resources')
  subdir('resources/desktop')
  subdir('ui')
endif
subdir('app')
subdir('resources/manual')
install_subdir('docs', strip_directory: true, exclude_files: 'images/make_screenshots.py',
  install_dir: get_option('datadir') / 'doc/tidemark')
if get_option('tests')
  subdir('tests')
endif
