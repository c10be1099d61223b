"""Graph layout, SVG diagrams and share cards. Plain Python: no Django."""
