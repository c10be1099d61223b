"""A whole site in one file, the same on either database."""
