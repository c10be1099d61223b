"""A model of Sandcastle's API: agents, sandboxes, hooks and prompts."""
