# The programs are declared here so that they are built into one folder.
subdir('cli')
cli = executable('tidemark-cli', cli_sources, dependencies: core, install: true)

demo_sources = []
demo_options = {}
subdir('demo')
if demo_sources.length() > 0
  demo = executable('memory-test-app', demo_sources, kwargs: demo_options)
endif

if with_window and is_variable('ui')
  window = executable('tidemark', 'tidemark.c', dependencies: ui, install: true)
endif
