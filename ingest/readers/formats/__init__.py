"""One module for each format. Any module here that defines `READER` is found by the registry."""
