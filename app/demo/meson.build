demo_sources = files('memory-test-app.cpp')
# Unoptimised, so that every function and every allocation is really there.
demo_options = {
  'include_directories': heap_tracker_include,
  'override_options': ['optimization=0', 'debug=true', 'b_sanitize=none'],
}
