window_resources = import('gnome').compile_resources('window-resources', 'window.gresource.xml',
  c_name: 'tm_window')
