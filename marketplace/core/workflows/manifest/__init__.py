"""`workflow.json`: its model, validation and reference page."""
