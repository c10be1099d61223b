"""The Jennifer registry protocol, as `jvc` speaks it."""
