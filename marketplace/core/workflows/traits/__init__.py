"""What tells workflows apart: stack, task sources, effects and template. Start at `derive.py`."""
