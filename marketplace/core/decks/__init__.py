"""Jennifer decks: the manifest, its checks, and the resolver."""
