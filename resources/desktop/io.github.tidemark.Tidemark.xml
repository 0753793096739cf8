<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tidemark">
    <comment>Tidemark memory trace</comment>
    <generic-icon name="io.github.tidemark.Tidemark"/>
    <magic priority="80">
      <match type="string" offset="0" value="TIDEMARK\r\n\x1a\n"/>
    </magic>
    <glob pattern="*.tidemark"/>
  </mime-type>
  <mime-type type="application/x-heaptrack">
    <comment>heaptrack recording</comment>
    <sub-class-of type="application/gzip"/>
    <sub-class-of type="application/zstd"/>
    <glob pattern="heaptrack.*.gz" weight="60"/>
    <glob pattern="heaptrack.*.zst" weight="60"/>
    <glob pattern="*.heaptrack.gz"/>
    <glob pattern="*.heaptrack.zst"/>
  </mime-type>
  <mime-type type="application/x-ms-etl">
    <comment>Windows event trace</comment>
    <glob pattern="*.etl"/>
    <glob pattern="*.etl.zip"/>
  </mime-type>
</mime-info>
