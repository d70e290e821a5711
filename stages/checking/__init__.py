"""Finding the questions of a quiz that a person should look at again."""

from stages.checking.flag import Flag
from stages.checking.ranking import check

__all__ = ["Flag", "check"]
