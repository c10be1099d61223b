from marketplace.core.base.wire import Problem

__all__ = ["Problem"]
