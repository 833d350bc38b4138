# CallSite[Callable[[A, B], R]]: a site that checks its arguments and result.
#
# A typed site's `active` is always NOTHING_CACHED. So any code that takes it for an untyped site misses, and the miss
# comes here, at no cost to the hits of untyped sites.

cdef object CALLABLE = __import__("_collections_abc").Callable


cdef class TypedSiteClass(GenericClass):
    cdef SiteSignature signature


@cython.internal
@cython.no_gc_clear
@cython.trashcan(True)
cdef class TypedSite(CallSite):
    cdef SiteSignature signature

    def __cinit__(self) -> None:
        self.signature = signature_of_class(type(self))
        self.weak_signature = self.signature.weak_self
        self.vectorcall = <vectorcallfunc>call_typed_site


make_callable(TypedSite)
prepare_generic_metaclass(TypedSiteClass)


cdef SiteSignature signature_of_class(object cls):
    base = instantiated_base(cls) if is_class(<PyObject*>cls) else None
    if type(base) is not TypedSiteClass:
        raise TypeError(f"expected a class such as CallSite[Callable[[int64], str]], not {cls!r}")
    return (<TypedSiteClass>base).signature


def _instantiate_site_class(definition: type, Instantiation instantiation not None) -> type:
    cdef SiteSignature signature = SiteSignature(instantiation)
    namespace = namespace_of_instantiation(definition, instantiation)
    cdef TypedSiteClass cls = TypedSiteClass.__new__(TypedSiteClass, signature.name, (TypedSite,), namespace)
    cls.signature = signature
    slots_of(cls).tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL  # which 3.11 does not pass on to a heap class
    finish_instantiation(cls, instantiation)
    return cls


cdef GenericCache typed_sites = GenericCache(SiteLayout, "*Types", name="CallSite")
typed_sites.definition, typed_sites.wrap = CallSite, _instantiate_site_class


cdef object typed_site_class(object signature):
    """`CallSite[signature]`."""
    if type(signature) is tuple:
        return instantiation_for(typed_sites, signature)
    types = getattr(signature, "__args__", None)
    if getattr(signature, "__origin__", None) is not CALLABLE or not types or types[0] is ...:
        raise TypeError(f"a site's signature is written Callable[[parameters], result], not {signature!r}")
    return instantiation_for(typed_sites, types)


cdef inline CacheData* typed_cache(PyObject* site) noexcept:
    """What `active` would be."""
    cdef PyObject* cache = <PyObject*>(<CallSite>site).cache
    if cache == <PyObject*>None or fs_load(&(<RuleCache>cache).data.pinned) != NULL:
        return &NOTHING_CACHED
    return &(<RuleCache>cache).data


cdef object call_typed_site(TypedSite site, Arguments args, size_t nargsf, PyObject* kwnames):
    cdef SiteSignature signature = site.signature
    cdef Py_ssize_t position, nargs = PyVectorcall_NARGS(nargsf)
    check_call_shape(signature, nargs, kwnames)
    for position in range(nargs):
        if unlikely(not plainly_conforms(signature, position, args[position])):
            arguments = conformed_arguments(signature, args)
            return call_with_conforming(site, items_of(arguments), nargs)
    return call_with_conforming(site, args, nargsf)


cdef inline object call_with_conforming(TypedSite site, Arguments args, size_t nargsf):
    check_stack()
    cdef Py_ssize_t nargs = PyVectorcall_NARGS(nargsf)
    cdef CacheData* cache = typed_cache(<PyObject*>site)
    cdef int* readers = fs_begin_read()
    cdef RuleData* rule = find_plainly(cache, args, nargs, NULL)
    if likely(rule != NULL):
        result = take_over(run_rule(<PyObject*>site, cache, rule, readers, args, nargsf, NULL))
    else:
        fs_end_read(readers)
        result = take_over(find_and_call(<PyObject*>site, args, nargsf, NULL))
    if likely(plainly_conforms(site.signature, nargs, <PyObject*>result)):
        return result
    return conformed(site.signature, nargs, result)


cdef object find_typed_target(TypedSite site, Arguments args, Py_ssize_t nargs, PyObject* kwnames):
    check_call_shape(site.signature, nargs, kwnames)
    arguments = conformed_arguments(site.signature, args)
    return target_after_miss(site, items_of(arguments), nargs, NULL)


cdef tuple parameter_types_behind(object weak_signature):
    """For a bind, during which the site keeps the signature alive."""
    cdef SiteSignature signature = weak_signature()
    if signature is None:
        raise ReferenceError("this typed site was collected, and then revived by a finalizer")
    return signature.parameter_types
