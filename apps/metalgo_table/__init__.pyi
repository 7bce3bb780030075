from .fitting import compare as compare
from .fitting import fit as fit
from .learners import ENGINES as ENGINES
from .model import Predictions as Predictions
from .model import TableModel as TableModel
from .model import predict as predict
