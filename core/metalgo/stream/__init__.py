"""Ensembles that learn batch by batch, as scikit-learn estimators with `partial_fit`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
