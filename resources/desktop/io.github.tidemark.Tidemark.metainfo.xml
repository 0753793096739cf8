<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>io.github.tidemark.Tidemark</id>
  <name>Tidemark</name>
  <summary>Find the stack behind a memory spike or leak</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Tidemark shows why a program's memory grew. Zoom its timeline into a spike or a rise, and a
      table regroups every allocation by what it did in that range, down to the call stack.
    </p>
    <p>It records Linux programs, and opens heaptrack files and Windows .etl traces.</p>
  </description>
  <launchable type="desktop-id">io.github.tidemark.Tidemark.desktop</launchable>
  <provides>
    <binary>tidemark</binary>
    <binary>tidemark-cli</binary>
    <mediatype>application/x-tidemark</mediatype>
    <mediatype>application/x-heaptrack</mediatype>
    <mediatype>application/x-ms-etl</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
