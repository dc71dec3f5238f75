"""The files that T2 reads and writes, as typed records. docs/formats.md describes them."""
