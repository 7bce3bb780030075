from .recognition import Identity as Identity
from .recognition import enroll as enroll
from .recognition import identify as identify
