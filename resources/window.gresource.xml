<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/tidemark/Tidemark">
    <file preprocess="xml-stripblanks">gtk/help-overlay.ui</file>
    <file preprocess="xml-stripblanks">menus.ui</file>
    <file preprocess="xml-stripblanks">panel.ui</file>
    <file preprocess="xml-stripblanks">tab.ui</file>
    <file preprocess="xml-stripblanks">window.ui</file>
    <file>style.css</file>
    <file>style-dark.css</file>
    <file>icons/scalable/actions/funnel-symbolic.svg</file>
    <file>icons/scalable/actions/layout-both-symbolic.svg</file>
    <file>icons/scalable/actions/layout-graph-symbolic.svg</file>
    <file>icons/scalable/actions/layout-table-symbolic.svg</file>
    <file>icons/scalable/apps/io.github.tidemark.Tidemark.svg</file>
  </gresource>
</gresources>
