"""The manual, served from the Markdown in `docs/`."""
