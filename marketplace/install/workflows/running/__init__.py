"""What a workflow needs in order to run here: the checks, their fixes, and starting it."""
