unit_tests += {
  'mappings': files('test-mappings.c'),
  'native': files('test-native.c'),
  'recording': files('test-recording.c'),
}

if host_machine.cpu_family() == 'x86_64'
  subdir('programs')
endif
