<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/tidemark/presets">
    <file>commit.wpaProfile</file>
    <file>hard-faults.wpaProfile</file>
    <file>heap.wpaProfile</file>
    <file>pool.wpaProfile</file>
    <file>resident.wpaProfile</file>
  </gresource>
</gresources>
