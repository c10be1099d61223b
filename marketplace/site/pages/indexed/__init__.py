"""The pages of workflows that were found in repositories."""
