"""Between the server and Django: an event loop that waits for visitors, so that no thread does."""
