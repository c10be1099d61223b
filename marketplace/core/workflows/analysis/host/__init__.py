"""What code does to the installer's machine: processes, files, network and environment."""
