<?xml version="1.0" encoding="UTF-8"?>
<assembly>
  <id>plain</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <componentDescriptors>
    <componentDescriptor>files.xml</componentDescriptor>
  </componentDescriptors>
</assembly>
