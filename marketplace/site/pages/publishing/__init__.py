"""Publishing from the browser."""
