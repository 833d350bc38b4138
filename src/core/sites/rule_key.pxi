# The hash of a call. It takes from each argument what the rules test, as their key plan says.


cdef void add_to_plan(KeyPlan* plan, Check* check) noexcept:
    cdef uint64_t* part
    if check.kind == CHECK_TYPE:
        part = &plan.types
    elif check.kind == CHECK_CLASS or check.kind == CHECK_IDENTITY:
        part = &plan.identities
    elif check.kind == CHECK_SHAPE or check.kind == CHECK_CODE:
        part = &plan.forms
    elif check.kind == CHECK_ATOM:
        part = &plan.atoms
    elif check.kind == CHECK_VALUE:
        part = &plan.values
    else:
        return
    if check.position < 64:
        part[0] |= 1ULL << check.position
        plan.span = max(plan.span, check.position + 1)


cdef inline bint is_same_plan(KeyPlan* a, KeyPlan* b) noexcept:
    return memcmp(a, b, sizeof(KeyPlan)) == 0


cdef int specificity(KeyPlan* plan) noexcept:
    cdef int total = 0, i
    for i in range(plan.span):
        total += (plan.types >> i & 1) + 2 * ((plan.identities | plan.forms | plan.atoms | plan.values) >> i & 1)
    return total


cdef inline uint64_t hash_shape(Py_ssize_t nargs, PyObject* kwnames) noexcept:
    cdef uint64_t seed = <uint64_t>nargs * 0x1111111
    cdef Py_ssize_t i
    if unlikely(kwnames != NULL):
        for i in range(tuple_size(kwnames)):
            if is_str(tuple_item(kwnames, i)):
                seed = mix(seed, hash_atom(tuple_item(kwnames, i), &PyUnicode_Type))
    return seed


cdef inline uint64_t weight_of(int position) noexcept:
    return mix(mix(0, position), position) | 1


cdef inline uint64_t hash_type_at(int position, Arguments args) noexcept:
    """The whole call waits for the hash, so classes are summed in parallel, and the first is not multiplied."""
    return <uintptr_t>type_of(args[position]) * weight_of(position)


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline uint64_t hash_first_types(uint32_t types, Arguments args) noexcept:
    """For a constant `types` within FIRST_POSITIONS, this is straight code."""
    return (
        (hash_type_at(0, args) if types & 1 else 0) + (hash_type_at(1, args) if types & 2 else 0)
        + (hash_type_at(2, args) if types & 4 else 0) + (hash_type_at(3, args) if types & 8 else 0)
        + (hash_type_at(4, args) if types & 16 else 0)
    )


cdef inline uint64_t form_of(PyObject* obj) noexcept:
    """Shapes are numbered densely, so with the spacing of addresses the same bits of a key spread both."""
    cdef PyObject* code = code_of(obj)
    return <uint64_t>shape_id_of(obj) << 4 if code == NULL else <uintptr_t>code


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline uint64_t hash_plainly(KeyPlan* plan, uint64_t seed, Arguments args) noexcept:
    """All of the plan but its `values`, which may run Python code."""
    cdef uint64_t identities = plan.identities, forms = plan.forms, atoms = plan.atoms
    cdef ClassSlots* base
    cdef uint64_t later_types = plan.types & ~<uint64_t>FIRST_POSITIONS
    seed += hash_first_types(plan.types & FIRST_POSITIONS, args)
    while later_types:
        seed += hash_type_at(fs_lowest_bit(later_types), args)
        later_types &= later_types - 1
    while identities:
        seed += <uintptr_t>args[fs_lowest_bit(identities)] * weight_of(fs_lowest_bit(identities))
        identities &= identities - 1
    while forms:
        seed += form_of(args[fs_lowest_bit(forms)]) * weight_of(fs_lowest_bit(forms))
        forms &= forms - 1
    while atoms:
        base = atom_base(args[fs_lowest_bit(atoms)])
        if base != NULL:
            seed = mix(seed, hash_atom(args[fs_lowest_bit(atoms)], base))
        atoms &= atoms - 1
    return seed


@cython.callspec("Py_ALWAYS_INLINE")
cdef inline uint64_t hash_quickly(KeyPlan* plan, uint64_t seed, Arguments args) noexcept:
    """`hash_plainly`, with no loop for the usual plans of a message: more than a class of the first operand alone."""
    if unlikely(plan.atoms or plan.types > FIRST_POSITIONS or plan.identities | plan.forms != 1):
        return hash_plainly(plan, seed, args)
    seed += hash_first_types(plan.types, args) + (<uintptr_t>args[0] if plan.identities else 0) * weight_of(0)
    return seed + form_of(args[0]) * weight_of(0) if plan.forms else seed


cdef bint hash_call(uint64_t* result, KeyPlan* plan, Arguments args, Py_ssize_t nargs, PyObject* kwnames) except -1:
    """Returns false if no rule with this plan can hold for the call."""
    cdef uint64_t values = plan.values
    if plan.span > count_arguments(nargs, kwnames):
        return False
    result[0] = hash_plainly(plan, hash_shape(nargs, kwnames), args)
    while values:
        try:
            mix_value(result, <object>args[fs_lowest_bit(values)])
        except TypeError:
            return False
        values &= values - 1
    return True
