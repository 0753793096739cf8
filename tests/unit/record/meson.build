unit_tests += {
  'kernel': files('test-kernel.c'),
  'mappings': files('test-mappings.c'),
  'native': files('test-native.c'),
  'recording': files('test-recording.c'),
  'resident': files('test-resident.c'),
}

if host_machine.cpu_family() == 'x86_64'
  subdir('programs')
endif
