"""People, and the namespaces that they publish under."""
