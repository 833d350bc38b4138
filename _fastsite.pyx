# cython: language_level=3, freethreading_compatible=True, auto_pickle=False, autotestdict=False
# cython: boundscheck=False, wraparound=False, cdivision=True, annotation_typing=False
"""The compiled core of fastsite. Import its public names from `fastsite`."""

include "src/core/cpython.pxi"

# Call sites

# Generics
include "src/core/generics/scalars.pxi"
include "src/core/generics/value_type.pxi"

# The interpreter

# The C API
