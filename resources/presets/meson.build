preset_resources = import('gnome').compile_resources('preset-resources', 'presets.gresource.xml',
  c_name: 'tm_presets')
