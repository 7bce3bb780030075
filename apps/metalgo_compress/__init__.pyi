from .api import compress as compress
from .comparison import compare as compare
from .results import Compressed as Compressed
from .results import CompressedImage as CompressedImage
from .search import BudgetError as BudgetError
