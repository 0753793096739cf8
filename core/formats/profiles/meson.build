core_dependencies += dependency('libxml-2.0', include_type: 'system')
core_sources += preset_resources
core_sources += files(
  '../../analysis/stack-tags.c', 'builtin.c', 'profile.c', 'query.c', 'read-preset.c',
  'read-profile.c', 'read-stack-tags.c', 'wpa-names.c', 'write-profile.c', 'xml.c',
)
