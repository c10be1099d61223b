"""The error that stops a command."""


class Failure(Exception):
    """Why a command cannot go on, and what to do about it. The command line prints it, exit 1."""
