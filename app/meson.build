# The programs are declared here so that they are built into one folder.
subdir('cli')
cli = executable('tidemark-cli', cli_sources, dependencies: core, install: true)

subdir('demo')
demo = executable('memory-test-app', demo_sources, kwargs: demo_options)

if with_window
  window = executable('tidemark', 'tidemark.c', dependencies: ui, install: true)
endif
