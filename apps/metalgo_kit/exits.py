"""Exit statuses, and what each error means to the user."""

import errno
import os
import traceback
from enum import IntEnum

from metalgo.errors import GoalError, MetalgoError, UsageError

_REMEDIES = {
    errno.ENOSPC: "free some space and run the command again",
    errno.EDQUOT: "free some space and run the command again",
    errno.EFBIG: "raise the limit on the size of files, or write elsewhere",
    errno.EACCES: "check the permissions",
    errno.EROFS: "choose a folder that can be written",
}


class Terminated(KeyboardInterrupt):
    """SIGTERM, which stops a command as Ctrl-C does."""


class ExitStatus(IntEnum):
    """How a command ended. A higher status outranks a lower one, so `max` combines them."""

    DONE = 0
    FAILED = 1
    USAGE = 2
    GOAL_NOT_MET = 3
    INTERRUPTED = 130
    TERMINATED = 143

    @classmethod
    def of(cls, error: BaseException) -> "ExitStatus":
        match error:
            case Terminated():
                return cls.TERMINATED
            case KeyboardInterrupt():
                return cls.INTERRUPTED
            case GoalError():
                return cls.GOAL_NOT_MET
            case UsageError():
                return cls.USAGE
        return cls.FAILED


def explain(error: BaseException) -> str:
    """The cause of `error` in words; its traceback too where METALGO_DEBUG is set."""
    if os.environ.get("METALGO_DEBUG"):
        return "".join(traceback.format_exception(error))
    match error:
        case MetalgoError():
            return str(error)
        case KeyboardInterrupt():
            return "interrupted; run the same command again to finish"
        case MemoryError():
            return "out of memory; try fewer --jobs or a smaller input"
        case OSError(errno=int(code), strerror=str(cause)):
            path = error.filename2 or error.filename
            place = f": {path}" if path else ""
            remedy = f"; {_REMEDIES[code]}" if code in _REMEDIES else ""
            return f"{cause}{place}{remedy}"
    return f"{type(error).__name__}: {error} (set METALGO_DEBUG=1 to see where)"
