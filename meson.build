project('tidemark', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
# Clang builds the fuzzers.
oldest_compilers = {'gcc': '16', 'clang': '22'}
foreach compiler : [cc, meson.get_compiler('cpp')]
  if not compiler.version().version_compare('>=' + oldest_compilers.get(compiler.get_id(), '999'))
    error('Tidemark needs GCC 16 or later, and found', compiler.get_id(), compiler.version() + '.',
      'Put it first on PATH, or name it in CC and CXX.')
  endif
endforeach

# Debian 12's Meson does not know these as values of c_std and cpp_std.
add_project_arguments('--std=gnu23', language: 'c')
add_project_arguments('--std=gnu++23', language: 'cpp')
add_project_arguments('-D_GNU_SOURCE', '-DTM_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wformat=2', '-Wundef', '-Wvla', '-Wno-unused-parameter',
  '-Wno-missing-field-initializers', language: ['c', 'cpp'])
add_project_arguments('-Wmissing-prototypes', '-Wstrict-prototypes', '-Wwrite-strings',
  '-DG_LOG_DOMAIN="tidemark"', language: 'c')
# Not every GCC asks for it, and symbols are matched by it.
add_project_link_arguments('-Wl,--build-id', language: ['c', 'cpp'])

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
