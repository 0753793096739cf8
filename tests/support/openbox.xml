<?xml version="1.0" encoding="UTF-8"?>
<!-- No bindings: openbox holds each click back while it looks at it, and later keys would overtake. -->
<openbox_config xmlns="http://openbox.org/3.4/rc">
  <keyboard/>
  <mouse/>
</openbox_config>
