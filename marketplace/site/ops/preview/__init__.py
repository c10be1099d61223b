"""The site as `sandmarket preview` runs it: one folder, published afresh whenever it changes."""
