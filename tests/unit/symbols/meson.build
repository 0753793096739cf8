executable('name-addresses', 'name-addresses.c', dependencies: core)
unit_tests += {'symbols': files('test-symbols.c')}
