"""A next-item recommender: train it on a log of who touched what and when, and ask it for lists."""

from hyperclr._core import version as __version__
from hyperclr._forgetting import forget
from hyperclr._logs import Log, LogOptions
from hyperclr._model import Model, load
from hyperclr._monitor import Epoch
from hyperclr._tables import Events, Recommendations
from hyperclr._training import read, train

__all__ = [
    "Epoch",
    "Events",
    "Log",
    "LogOptions",
    "Model",
    "Recommendations",
    "__version__",
    "forget",
    "load",
    "read",
    "train",
]
