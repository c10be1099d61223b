"""Reading git repositories. `remote.Remote` is the way in."""
