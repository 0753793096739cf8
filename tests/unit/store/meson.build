unit_tests += {
  'base': files('test-base.c'),
  'block-map': files('test-block-map.c'),
  'commit-map': files('test-commit-map.c'),
  'ranks': files('test-ranks.c'),
}
