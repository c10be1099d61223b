"""What both kinds of package share. Plain Python: no Django."""
