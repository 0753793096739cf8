unit_tests += {
  'export': files('test-export.c'),
  'profiles': files('test-profiles.c'),
  'query': files('test-query.c'),
}
