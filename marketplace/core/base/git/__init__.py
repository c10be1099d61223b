"""Reading git repositories, with no git program. `remote.Remote` is the way in."""
