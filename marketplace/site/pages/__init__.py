"""The HTML pages and what is served beside them: views, forms and URLs, by subject."""
