"""JavaScript's semantics over the abstract domain. Imports nothing about Sandcastle or the host."""
