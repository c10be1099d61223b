"""Trusted publishing: a CI job proves who it is with its ID token, and holds no stored secret."""
