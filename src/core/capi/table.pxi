# The capsule's table, in the order of FastSiteAPI in include/fastsite.h. Entries are only ever appended.

from cpython.pycapsule cimport PyCapsule_New

cdef extern from "fastsite.h":
    const char* FASTSITE_CAPSULE_NAME
    ctypedef struct FastSiteAPI:
        size_t size

cdef FastSiteAPI api_table
api_table.size = sizeof(size_t)


cdef int export(void* function) except -1:
    if api_table.size == sizeof(FastSiteAPI):
        raise SystemError("fastsite.h has no entry for a function of the C API")
    (<void**>(<char*>&api_table + api_table.size))[0] = function
    api_table.size += sizeof(void*)
    return 0


export(<void*>api_site_new)
export(<void*>api_site_from_object)
export(<void*>call_site)
export(<void*>find_target)
export(<void*>api_site_clear)
export(<void*>api_binder_new)
export(<void*>api_call_args)
export(<void*>api_call_kwargs)
export(<void*>api_call_is_unstable)
export(<void*>api_rule_new)
export(<void*>api_target_new)
export(<void*>api_guard_always)
export(<void*>api_guard_exact_type)
export(<void*>api_guard_exact_class)
export(<void*>api_guard_identical)
export(<void*>api_guard_equal)
export(<void*>api_guard_test)
export(<void*>api_guard_assuming)
export(<void*>api_guard_same_abcs)
export(<void*>api_assumption_new)
export(<void*>api_assumption_invalidate)
export(<void*>api_type_of_kind)
export(<void*>api_kind_of_type)
export(<void*>api_generic_instantiate)
export(<void*>api_generic_variant)
export(<void*>api_array_new)
export(<void*>api_vector_new)
export(<void*>api_array_get_data)
export(<void*>api_array_release_data)
export(<void*>api_site_class)
export(<void*>api_site_new_typed)
export(<void*>api_site_call_unboxed)
export(<void*>api_target_new_unboxed)
export(<void*>api_call_static_types)

_C_API = PyCapsule_New(&api_table, FASTSITE_CAPSULE_NAME, NULL)
