executable('name-addresses', 'name-addresses.c', dependencies: core)
