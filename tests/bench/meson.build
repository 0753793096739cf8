executable('time-queries', 'time-queries.c', dependencies: core)
executable('shapes', 'shapes.c', dependencies: dependency('threads'),
  c_args: ['-fno-builtin', '-fno-optimize-sibling-calls'])
