"""Packages in the forms that other tools read: shadcn items, Markdown, and our own wheel."""
