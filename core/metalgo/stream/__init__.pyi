from .base import IncrementalEnsemble as IncrementalEnsemble
