"""The object protocol: languages, meta-objects, and the objects that are built on them."""

from .binder import MessageBinder as MessageBinder
from .bridge import bridged as bridged
from .checking import checked as checked
from .dynamic_object import DynamicObject as DynamicObject
from .expando import Expando as Expando
from .fields import Fields as Fields
from .fields import new_instance as new_instance
from .language import Language as Language
from .language import python as python
from .metaobject import MetaObject as MetaObject
from .names import AmbiguousMemberError as AmbiguousMemberError
from .request import Request as Request
