"""From a project's manifest to its lockfile and vendor tree. Nothing here runs a deck's code."""
