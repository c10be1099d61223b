"""Source files to syntax trees, and import specifiers to files."""
