"""The object protocol: languages, meta-objects, and the objects that are built on them."""

from .language import Language as Language
from .language import python as python
