# cython: language_level=3, freethreading_compatible=True, auto_pickle=False, autotestdict=False
# cython: boundscheck=False, wraparound=False, cdivision=True, annotation_typing=False
"""The compiled core of fastsite. Import its public names from `fastsite`."""

include "src/core/cpython.pxi"

# Call sites
include "src/core/sites/holding.pxi"
include "src/core/sites/members.pxi"
include "src/core/sites/values.pxi"
include "src/core/sites/class_watch.pxi"
include "src/core/sites/assumption.pxi"
include "src/core/sites/guard.pxi"
include "src/core/sites/rule.pxi"
include "src/core/sites/targets.pxi"
include "src/core/sites/bound_rule.pxi"
include "src/core/sites/rule_key.pxi"
include "src/core/sites/rule_table.pxi"
include "src/core/sites/rule_chain.pxi"
include "src/core/sites/rule_cache.pxi"
include "src/core/sites/binding.pxi"
include "src/core/sites/call_site.pxi"
include "src/core/sites/site_stats.pxi"
include "src/core/sites/site_function.pxi"
include "src/core/sites/resolving.pxi"
include "src/core/sites/dispatching_method.pxi"

# Generics
include "src/core/generics/slots.pxi"
include "src/core/generics/scalars.pxi"
include "src/core/generics/value_type.pxi"
include "src/core/generics/structs.pxi"
include "src/core/generics/type_table.pxi"
include "src/core/generics/type_arguments.pxi"
include "src/core/generics/spelling.pxi"
include "src/core/generics/variants.pxi"
include "src/core/generics/generic_cache.pxi"
include "src/core/generics/generic_class.pxi"
include "src/core/generics/item_block.pxi"
include "src/core/generics/sequence_class.pxi"
include "src/core/generics/sequence.pxi"
include "src/core/generics/sequence_memory.pxi"
include "src/core/generics/sequence_items.pxi"
include "src/core/generics/sequence_search.pxi"
include "src/core/generics/sequence_iterator.pxi"
include "src/core/generics/sequence_slots.pxi"
include "src/core/generics/sequence_buffer.pxi"
include "src/core/generics/sequence_pickle.pxi"
include "src/core/generics/vector.pxi"
include "src/core/generics/site_signature.pxi"
include "src/core/generics/typed_site.pxi"

# The interpreter

# The C API
include "src/core/capi/sites.pxi"
include "src/core/capi/generics.pxi"
include "src/core/capi/unboxed_calls.pxi"
include "src/core/capi/table.pxi"
