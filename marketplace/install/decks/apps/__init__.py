"""Apps: a whole tree in a store, its own decks vendored inside, and one command on the PATH."""
