unit_tests += {'etl': files('test-etl.c', 'xpress-encode.c')}

# Makes the large traces of tests/bench/bench_etl.py.
executable('repeat-etl', 'repeat-etl.c', 'xpress-encode.c', dependencies: core)
