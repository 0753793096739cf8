# Each folder adds its programs here. tests/test_unit.py runs every case that they list.
unit_tests = {}
test_support_include = include_directories('.')

foreach area : ['analysis', 'etl', 'findings', 'profiles', 'record', 'store', 'symbols']
  subdir('unit' / area)
endforeach

foreach name, sources : unit_tests
  executable('unit-' + name, sources, include_directories: test_support_include, dependencies: core)
endforeach

executable('fixture-program', 'fixtures/program.c', include_directories: heap_tracker_include,
  build_by_default: false)

subdir('bench')
subdir('fuzz')
