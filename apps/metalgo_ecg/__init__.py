"""Find the beats, beat types, rhythm and heart-rate variability of ECG recordings."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
