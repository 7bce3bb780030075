from .document import Document as Document
from .document import Line as Line
from .document import Page as Page
from .document import Word as Word
from .evaluation import compare as compare
from .evaluation import fit as fit
from .fusion import fuse as fuse
from .recognition import read as read
