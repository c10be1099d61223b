"""Sandcastle workflows: `workflow.json` and its checks. Plain Python: no Django."""
