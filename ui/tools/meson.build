ui_sources += files(
  'tools.c',
  'compare/comparison-page.c', 'compare/comparison-table.c',
  'compare/question.c', 'compare/side-picker.c', 'compare/table-paint.c',
  'record/record-dialog.c', 'record/request.c',
  'sidebar/findings-list.c', 'sidebar/leaks.c', 'sidebar/marks-list.c',
  'symbols/indicator.c', 'symbols/path-dialog.c', 'symbols/symbol-path.c',
)

tools_resources = meson.project_source_root() / 'resources' / 'tools'
ui_sources += import('gnome').compile_resources('tools-resources',
  tools_resources / 'tools.gresource.xml', source_dir: tools_resources, c_name: 'tm_tools')
