"""Globals, Node and npm packages, and the dispatch of each operation to the model that knows it."""
