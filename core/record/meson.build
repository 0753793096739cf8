core_sources += files(
  'collect-memory.c', 'collect-stacks.c', 'collector.c', 'command.c', 'injection.c', 'mappings.c',
  'namer.c', 'node-index.c', 'problems.c', 'recording.c', 'streams.c', 'text-files.c',
)

# The library is looked for relative to the running program, so an installation can be moved.
preload_name = 'libtidemark-preload.so'
preload_folder = get_option('libdir') / 'tidemark'
bin_to_prefix = '.'
foreach part : get_option('bindir').split('/')
  bin_to_prefix = bin_to_prefix / '..'
endforeach
preload_paths = configuration_data()
preload_paths.set_quoted('TM_PRELOAD_IN_BUILD', '../core/record' / preload_name)
preload_paths.set_quoted('TM_PRELOAD_INSTALLED', bin_to_prefix / preload_folder / preload_name)
configure_file(output: 'preload-paths.h', configuration: preload_paths)

if host_machine.cpu_family() == 'x86_64'
  # initfirst: it must hook libc before any other library's constructor maps memory.
  # static-libgcc: its fallback unwinder is a private copy, apart from the one that throws.
  # asynchronous-unwind-tables: std::bad_alloc and signal handlers unwind through it.
  shared_library('tidemark-preload',
    files(
      'injection.c', 'preload/allocator-functions.c', 'preload/custom-heap-hooks.c',
      'preload/exec-hooks.c', 'preload/frame-rules.c', 'preload/heap-hooks.c', 'preload/linking.c',
      'preload/modules.c', 'preload/new-hooks.c', 'preload/process.c', 'preload/redirects.c',
      'preload/stack-memo.c', 'preload/stream.c', 'preload/system-hooks.c', 'preload/unwinder.c',
    ),
    include_directories: core_include,
    c_args: ['-fasynchronous-unwind-tables', '-fno-builtin-malloc', '-U_FORTIFY_SOURCE'],
    link_args: ['-Wl,-z,initfirst', '-Wl,-z,now', '-Wl,-z,nodelete', '-static-libgcc'],
    gnu_symbol_visibility: 'hidden',
    override_options: ['optimization=2', 'b_sanitize=none', 'b_coverage=false'],
    install: true,
    install_dir: preload_folder,
  )
endif

heap_tracker_include = include_directories('include')
install_headers('include/tidemark-heap.h', 'include/VSCustomNativeHeapEtwProvider.h',
  subdir: 'tidemark')
import('pkgconfig').generate(name: 'tidemark-heap', subdirs: 'tidemark',
  description: 'Reports custom heaps, marks and snapshots to the Tidemark recorder',
  install_dir: get_option('datadir') / 'pkgconfig')

subdir('kernel')
subdir('resident')
