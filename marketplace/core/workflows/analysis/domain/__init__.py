"""The abstract domain: values, the heap, path conditions, and the state of one pass."""
