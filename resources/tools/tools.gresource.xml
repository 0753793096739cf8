<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/tidemark/Tidemark/tools">
    <file preprocess="xml-stripblanks">comparison-page.ui</file>
    <file preprocess="xml-stripblanks">findings-list.ui</file>
    <file preprocess="xml-stripblanks">path-dialog.ui</file>
    <file preprocess="xml-stripblanks">record-dialog.ui</file>
    <file preprocess="xml-stripblanks">side-picker.ui</file>
    <file preprocess="xml-stripblanks">symbols-indicator.ui</file>
    <file>tools.css</file>
  </gresource>
  <gresource prefix="/io/github/tidemark/Tidemark/icons/scalable/actions">
    <file alias="compare-symbolic.svg">icons/compare-symbolic.svg</file>
    <file alias="finding-growth-symbolic.svg">icons/finding-growth-symbolic.svg</file>
    <file alias="finding-never-freed-symbolic.svg">icons/finding-never-freed-symbolic.svg</file>
    <file alias="finding-peak-symbolic.svg">icons/finding-peak-symbolic.svg</file>
    <file alias="finding-spike-symbolic.svg">icons/finding-spike-symbolic.svg</file>
    <file alias="finding-step-symbolic.svg">icons/finding-step-symbolic.svg</file>
    <file alias="finding-suppressed-symbolic.svg">icons/finding-suppressed-symbolic.svg</file>
    <file alias="swap-symbolic.svg">icons/swap-symbolic.svg</file>
  </gresource>
</gresources>
