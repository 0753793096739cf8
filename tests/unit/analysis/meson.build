analysis_model = files('model.c', 'model-query.c')
unit_tests += {
  'explorer': files('test-explorer.c') + analysis_model,
  'graph': files('test-graph.c') + analysis_model,
  'inversion': files('test-inversion.c'),
  'pivot': files('test-pivot.c') + analysis_model,
  'row-mask': files('test-row-mask.c') + analysis_model,
}
