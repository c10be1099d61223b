"""The pages that list packages."""
