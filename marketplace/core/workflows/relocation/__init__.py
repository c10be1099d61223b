"""Moving a workflow from `.sandcastle/` into a folder of its own. Start at `relocate.py`."""
