"""Workflows found in git repositories, which their authors have not published."""
