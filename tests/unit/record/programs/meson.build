# What tests/e2e/test_record*.py records: optimised, without frame pointers, and never sanitised.
recorded = {
  'dependencies': dependency('threads'),
  'include_directories': heap_tracker_include,
  'override_options': ['optimization=2', 'debug=true', 'b_sanitize=none'],
}

foreach name : ['commits', 'heap', 'processes']
  executable('record-' + name, name + '.c', kwargs: recorded)
endforeach
executable('record-allocators', 'allocators.c', build_rpath: '$ORIGIN', kwargs: recorded)
executable('record-cxx', 'cxx.cpp', kwargs: recorded)
foreach number : ['0', '1']
  shared_library('record-plugin-' + number, 'plugin.c', c_args: '-DNUMBER=' + number,
    kwargs: recorded)
endforeach

libunwind = dependency('libunwind', required: false)
if libunwind.found()
  shared_library('libunwind-oracle', 'libunwind-oracle.c', name_prefix: '',
    c_args: '-fno-builtin', kwargs: recorded + {'dependencies': libunwind})
  executable('compare-stacks', 'compare-stacks.c', dependencies: core)
endif
