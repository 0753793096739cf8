unit_tests += {
  'base': files('test-base.c'),
  'commit-map': files('test-commit-map.c'),
}
