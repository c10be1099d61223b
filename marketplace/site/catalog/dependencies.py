from marketplace.site.artwork.dependants import redraw_outdated

__all__ = ["redraw_outdated"]
