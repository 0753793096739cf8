ui_sources = files(
  'application.c', 'dialogs.c', 'file-queue.c', 'graph-explorer.c', 'inspect.c', 'job.c', 'menus.c',
  'presets.c', 'session.c', 'settings.c', 'style.c', 'tab.c', 'tab-bar.c', 'trace-page.c',
  'widgets.c', 'window.c', 'window-actions.c', 'window-load.c', 'window-profiles.c',
  'window-recent.c', 'window-tabs.c', 'window-toasts.c',
  'model/analysis.c', 'model/edits.c', 'model/release.c', 'model/timeline.c',
  'panel/panel.c', 'panel/panel-actions.c', 'panel/panel-export.c', 'panel/panel-place.c',
  'panel/panel-search.c', 'panel/panel-tags.c', 'panel/source-pane.c',
  'views/chart.c', 'views/flame-view.c', 'views/graph-view.c', 'views/legend.c',
  'views/overview.c', 'views/paint.c', 'views/rows.c', 'views/scrollable.c', 'views/splitter.c',
  'views/table-header.c', 'views/table-paint.c', 'views/table-rows.c', 'views/table-view.c',
)
subdir('tools')

ui = declare_dependency(sources: [ui_sources, window_resources],
  include_directories: include_directories('.'),
  dependencies: [core, gtk, adwaita, dependency('json-glib-1.0', include_type: 'system')])
