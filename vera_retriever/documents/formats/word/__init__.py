"""Word files. Ready-made converters drop clause numbers or show hidden text, so the XML is read with lxml."""
