# targets.py says which program and which seeds each name of `./dev fuzz` stands for.
fuzz_programs = {
  'native': files('fuzz-native.c', 'file.c', 'open-trace.c'),
  'pdb': files('fuzz-pdb.c'),
  'query': files('fuzz-query.c', 'file.c'),
  'suppressions': files('fuzz-suppressions.c', 'file.c'),
  'trace': files('fuzz-trace.c', 'file.c', 'open-trace.c'),
  'undecorate': files('fuzz-undecorate.c'),
  'xpress': files('fuzz-xpress.c'),
}

fuzzers = []
foreach name, sources : fuzz_programs
  if get_option('fuzz')
    fuzzers += executable('fuzz-' + name, sources, dependencies: core,
      link_args: '-fsanitize=fuzzer')
  else
    fuzzers += executable('fuzz-' + name, sources, 'replay.c', dependencies: core)
  endif
endforeach
alias_target('fuzzers', fuzzers)
