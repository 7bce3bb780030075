"""Run several good engines, combine them with a meta-algorithmic pattern, and measure the gain."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
