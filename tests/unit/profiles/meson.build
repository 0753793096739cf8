unit_tests += {
  'profiles': files('test-profiles.c'),
  'query': files('test-query.c'),
}
