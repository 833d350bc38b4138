# GenericCache: one generic definition, its instantiations, and the variants that they share.

# Each live cache, by its specializer, name and parameters.
cdef TypeTable all_generic_caches = TypeTable()
cdef object METHOD_TYPE = type(ABC_META.register.__get__(object))


@cython.final
cdef class GenericCache:
    """GenericCache(specialize, *parameters, name=None)

    `cache[A, B]` is an instantiation. Its variant is `specialize(a, b)`, where every reference type has become
    `object`; it is made at first use, once. Equal arguments to this constructor give the same cache.
    """

    cdef TypeTable instantiations
    cdef TypeTable variants
    cdef Keeper keeper
    cdef readonly object specialize
    cdef readonly tuple parameters
    cdef readonly str name
    cdef Py_ssize_t plain_arity  # if all parameters are bare names, how many arguments they need; or else -1
    cdef bint is_variadic        # they are, and the last takes any number more
    cdef tuple identities
    cdef object definition       # what users subscript: the cache itself, or a generic class
    cdef object wrap             # for a generic class, makes the class that stands for an Instantiation, and holds it
    cdef object __weakref__

    def __cinit__(self, specialize: object, /, *parameters: object, name: object = None) -> None:
        if not callable(specialize):
            raise TypeError(f"the specializer must be callable, not {type(specialize).__qualname__!r}")
        if not parameters:
            raise TypeError("a generic definition needs at least one type parameter")
        if name is None:
            name = getattr(specialize, "__name__", type(specialize).__name__)
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, not {type(name).__qualname__!r}")
        cdef bint are_names = all([type(parameter) is str for parameter in parameters])
        if not are_names or any([one.startswith("*") for one in parameters[:len(parameters) - 1]]):
            generics_module("constraints").check_parameters(parameters)
        self.is_variadic = are_names and parameters[len(parameters) - 1].startswith("*")
        self.plain_arity = len(parameters) - self.is_variadic if are_names else -1
        self.instantiations, self.variants, self.keeper = TypeTable(), TypeTable(), Keeper()
        self.specialize, self.parameters, self.name, self.definition = specialize, parameters, str(name), self

    def __getitem__(self, arguments: object) -> object:
        return instantiation_for(self, arguments)

    def __repr__(self) -> str:
        names = [getattr(parameter, "__name__", parameter) for parameter in self.parameters]
        return f"{self.name}[{', '.join([str(name) for name in names])}]"

    def variant_args(self) -> list:
        """The canonical arguments of each variant made so far."""
        cdef Variant variant
        return [variant.canonical_args for variant in table_values(self.variants) if fs_load_word(&variant.is_ready)]

    def live_instantiations(self) -> list:
        """The instantiations that are alive."""
        return list({id(one): one for one in table_values(self.instantiations)}.values())

    def cache_clear(self) -> None:
        """Forget every variant. An instantiation that was handed out keeps its own."""
        cdef Keeper keeper = Keeper()
        with cython.critical_section(self):
            self.keeper, keeper = keeper, self.keeper
        table_forget(self.variants)
        table_forget(self.instantiations)

    def __explain__(self) -> str:
        return generics_module("explaining").explain_cache(self)


@cython.final
cdef class Instantiation:
    """A generic definition with its real `type_args`, and the `variant` made for its `canonical_args`."""

    cdef GenericCache cache
    cdef readonly tuple type_args
    cdef readonly tuple canonical_args
    cdef readonly object variant
    cdef tuple identities
    # Nothing else may hold it. The cycle keeps it until the next collection, so a loop does not make it each time.
    cdef object itself
    cdef object __weakref__

    def __cinit__(self, Variant variant not None) -> None:
        self.canonical_args, self.variant = variant.canonical_args, variant.value

    @property
    def definition(self) -> GenericCache:
        return self.cache

    def __repr__(self) -> str:
        return f"{self.cache.name}[{name_of_types(self.type_args)}]"

    def __explain__(self) -> str:
        return generics_module("explaining").explain_instantiation(self.cache, self)


cdef object shared_generic_cache(object cls, Arguments args, size_t nargsf, PyObject* kwnames):
    """What calling GenericCache does: one definition has one cache in the process."""
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf)
    cdef GenericCache cache = type.__call__(cls, *tuple_of(args, nargs), **keywords_of(args, nargs, kwnames))
    specialize = cache.specialize
    parts = (specialize.__func__, specialize.__self__) if type(specialize) is METHOD_TYPE else (specialize, None)
    cache.identities = tuple([
        intern(part) if type(part) is str else part for part in (*parts, cache.name, *cache.parameters)
    ])
    return table_setdefault(all_generic_caches, cache.identities, cache)


slots_of(GenericCache).tp_vectorcall = <vectorcallfunc>shared_generic_cache
slots_of(GenericCache).tp_as_sequence = NULL  # or __getitem__ would make it iterable


cdef Keeper keeper_of(GenericCache cache):
    with cython.critical_section(cache):
        return cache.keeper


cdef inline object instantiation_for(GenericCache cache, object arguments):
    """`cache[arguments]`."""
    cdef PyObject* only = <PyObject*>arguments
    if type(arguments) is tuple:
        return look_up_instantiation(cache, items_of(arguments), tuple_size(only))
    return look_up_instantiation(cache, &only, 1)


cdef inline object look_up_instantiation(GenericCache cache, Arguments arguments, Py_ssize_t count):
    cdef PyObject* found = table_find(cache.instantiations, arguments, count)
    if unlikely(found == NULL):
        found = find_by_spelling(cache.instantiations, arguments, count)
        if found == NULL:
            return instantiate(cache, tuple_of(arguments, count))
    return take_over(found)


cdef object instantiate(GenericCache cache, tuple arguments):
    check_stack()
    if needs_resolving(arguments):
        resolving = generics_module("arguments")
        if resolving.is_open(arguments):
            return resolving.OpenGeneric(cache.definition, arguments)
        arguments = resolving.resolve(arguments)
    if len(arguments) < cache.plain_arity if cache.is_variadic else len(arguments) != cache.plain_arity:
        arguments = generics_module("constraints").bind_arguments(cache.name, cache.parameters, arguments)
    identities = identities_of(arguments)
    found = table_get(cache.instantiations, identities)
    if found is not None:
        return found

    canonical_args = tuple([object if kind_of(argument) == KIND_REFERENCE else argument for argument in arguments])
    cdef Instantiation instantiation = Instantiation(find_variant(cache, canonical_args))
    instantiation.cache, instantiation.type_args, instantiation.identities = cache, arguments, identities
    if cache.wrap is None:
        made = instantiation.itself = instantiation
    else:
        made = cache.wrap(cache.definition, instantiation)
    found = table_setdefault(cache.instantiations, identities, made)
    if found is made and needs_resolving(arguments):
        # An alias such as `Row = list[int]` comes back as the same object, which the instantiation holds.
        table_setdefault(cache.instantiations, arguments, made)
    if found is made and all([is_immortal_argument(argument) for argument in arguments]):
        keeper_of(cache).kept.append(made)
    return found
