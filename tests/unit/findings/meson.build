unit_tests += {
  'compare': files('test-compare.c', 'sketch.c'),
  'findings': files('test-findings.c', 'planted.c', 'sketch.c'),
}
executable('score-findings', 'score-findings.c', 'planted.c', 'sketch.c', dependencies: core)

# What tests/e2e and tests/bench record: unoptimised, so that every allocation is really there.
planted_options = {
  'dependencies': dependency('threads'),
  'include_directories': heap_tracker_include,
  'c_args': '-fno-builtin',
  'override_options': ['optimization=0', 'debug=true', 'b_sanitize=none'],
}
executable('leaky', 'leaky.c', kwargs: planted_options)
shared_library('plant', 'plant.c', kwargs: planted_options)
