"""Find the heartbeats in ECG recordings, with the engine or pattern that suits each stretch's noise."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
