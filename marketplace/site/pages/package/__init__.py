"""One package's pages."""
