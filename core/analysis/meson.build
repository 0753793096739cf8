core_sources += files(
  'calls.c', 'cells.c', 'columns.c', 'filter.c', 'flame.c', 'id-set.c', 'listing.c', 'matcher.c',
  'outline.c', 'row-mask.c', 'row-test.c', 'text-column.c', 'view.c',
  'pivot/buckets.c', 'pivot/checkpoints.c', 'pivot/classes.c', 'pivot/corner.c', 'pivot/entries.c',
  'pivot/gather.c', 'pivot/groups.c', 'pivot/inversion.c', 'pivot/key-tree.c', 'pivot/ledger.c',
  'pivot/lines.c', 'pivot/measure.c', 'pivot/order.c', 'pivot/peak-memo.c', 'pivot/peaks.c',
  'pivot/pivot.c', 'pivot/routes.c', 'pivot/row-order.c', 'pivot/scan.c', 'pivot/sieve.c',
  'pivot/singles.c', 'pivot/slots.c', 'pivot/split.c', 'pivot/tally.c',
  'graph/blocks.c', 'graph/graph.c', 'graph/legend.c', 'graph/plot.c', 'graph/weights.c',
  'explorer/drawing.c', 'explorer/explorer.c', 'explorer/flame-layout.c', 'explorer/frames.c',
  'explorer/navigate.c', 'explorer/selection.c', 'explorer/source-lines.c',
)
