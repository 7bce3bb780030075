"""The errors that metalgo raises on purpose. Each message names the rule, the value and the remedy."""


class MetalgoError(Exception):
    """Base class: the message is fit to show to a user as it is."""


class UsageError(MetalgoError, ValueError):
    """An option or argument is wrong, whatever the input."""


class InputError(MetalgoError, ValueError):
    """One input cannot be read or processed."""


class EngineError(MetalgoError, RuntimeError):
    """Every engine that could have answered has failed."""


class GoalError(MetalgoError):
    """The inputs are sound, but the goal cannot be met."""
