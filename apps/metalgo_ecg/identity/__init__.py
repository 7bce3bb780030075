"""Telling enrolled people apart by their heartbeats. It is not fit for security."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
