"""What every part of the site uses: the revision, caching, rate limits and the audit log."""
