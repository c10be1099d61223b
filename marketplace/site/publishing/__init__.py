"""The one pipeline through which every version is published."""
