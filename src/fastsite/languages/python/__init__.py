"""Python as a guest: from the standard library's `ast` to trees with dynamic nodes."""

from .source import MAX_DEPTH as MAX_DEPTH
from .translator import Translator as Translator
from .translator import translate as translate
from .translator import translate_function as translate_function
