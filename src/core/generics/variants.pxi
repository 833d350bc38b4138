# Makes each variant once, whichever threads ask, and keeps it for as long as it can be asked for again.

from _thread import allocate_lock as _allocate_lock, get_ident as _get_ident

cdef object get_process_id = __import__("os").getpid

# For each blocked thread, the Variant that it waits for.
cdef dict awaited_variants = {}


@cython.final
@cython.internal
cdef class Variant:
    cdef tuple canonical_args
    cdef object value
    cdef uint64_t is_ready
    cdef uint64_t maker  # the thread that runs the specializer; zero once it has ended, well or badly
    cdef object process
    cdef object done     # a lock, which the maker holds
    cdef object __weakref__


@cython.final
@cython.internal
cdef class Keeper:
    """What a cache holds strongly. Clearing the cache replaces it."""

    cdef list kept
    cdef object __weakref__

    def __cinit__(self) -> None:
        self.kept = []


cdef Variant find_variant(GenericCache cache, tuple canonical_args):
    cdef Variant variant = table_get(cache.variants, canonical_args)
    cdef Variant ours
    while variant is None or not fs_load_word(&variant.is_ready):
        ours = Variant.__new__(Variant)
        ours.canonical_args, ours.maker, ours.process = canonical_args, _get_ident(), get_process_id()
        ours.done = _allocate_lock()
        ours.done.acquire()
        try:
            variant = table_setdefault(cache.variants, canonical_args, ours)
            if variant is ours:
                specialize_variant(cache, ours)
        finally:
            ours.done.release()
        if not fs_load_word(&variant.is_ready):
            await_variant(cache, variant)
    return variant


cdef int specialize_variant(GenericCache cache, Variant variant) except -1:
    try:
        variant.value = cache.specialize(*variant.canonical_args)
        keep_variant(cache, variant)
        fs_store_word(&variant.is_ready, True)
    except BaseException:
        table_forget(cache.variants, variant)
        raise
    finally:
        fs_store_word(&variant.maker, 0)
    return 0


cdef int keep_variant(GenericCache cache, Variant variant) except -1:
    # A variant holds its structs. Were the cache to hold it, they would never die; so the youngest of them does,
    # until the cache lets go of its keeper.
    cdef Keeper keeper = keeper_of(cache)
    cdef ValueType youngest = None
    for argument in variant.canonical_args:
        if kind_of(argument) == KIND_STRUCT and (youngest is None or (<ValueType>argument).serial > youngest.serial):
            youngest = argument
    if youngest is None:
        keeper.kept.append(variant)
    else:
        youngest.kept_variants.setdefault(PyWeakref_NewRef(keeper, youngest.kept_variants.pop), []).append(variant)
    return 0


cdef int await_variant(GenericCache cache, Variant variant) except -1:
    if variant.process != get_process_id():
        # Its maker was left behind by a fork.
        return table_forget(cache.variants, variant)
    me = _get_ident()
    interrupted = awaited_variants.get(me)
    awaited_variants[me] = variant
    try:
        if waits_for_thread(variant, me):
            raise RecursionError(
                f"specializing {cache.name}[{name_of_types(variant.canonical_args)}] needs that same variant"
            )
        variant.done.acquire()
        variant.done.release()
        return 0
    finally:
        if interrupted is None:
            del awaited_variants[me]
        else:
            awaited_variants[me] = interrupted


cdef bint waits_for_thread(Variant variant, uint64_t thread) except -1:
    """Whether the maker of `variant` is `thread`, or is blocked on a variant whose maker is, and so on."""
    cdef list chain = []
    cdef uint64_t maker = 0
    while maker != thread:
        if variant is None or variant in chain:
            return False
        chain.append(variant)
        maker = fs_load_word(&variant.maker)
        variant = awaited_variants.get(maker)
    # A link may have finished while the chain was read. Once the links after it are known to be stuck, it cannot.
    for variant in reversed(chain):
        if fs_load_word(&variant.maker) == 0:
            return False
    return True
