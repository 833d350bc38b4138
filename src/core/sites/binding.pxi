# One bind: ask the binder, check its answer, and turn that into a bound rule if nothing changed meanwhile.


class BindingError(TypeError):
    """A binder answered with something other than a rule that holds for the call."""


BindingError.__module__ = "fastsite"

cdef enum:
    # A test may be false because another thread changed the arguments, and even changed them back, while the binder
    # looked. So the binder is blamed only for this many such rules in a row.
    MOST_FALSE_RULES = 32


cdef object without_our_frames(object error):
    """Drops the frames of the library's own Python code from the top of the traceback."""
    traceback = error.__traceback__
    while traceback is not None and str(traceback.tb_frame.f_globals.get("__name__")).startswith("fastsite."):
        traceback = traceback.tb_next
    return BaseException.with_traceback(error, traceback)


@cython.final
@cython.internal
cdef class Bind:
    cdef Binder binder
    cdef tuple arguments  # As a vector: the positional ones, then the values of the keywords.
    cdef Py_ssize_t nargs
    cdef tuple kwnames
    cdef object weak_signature
    cdef list classes  # Of the arguments, when the bind began.
    cdef list forms  # Likewise.
    cdef dict snapshots  # By the address of the class.
    cdef bint is_unstable
    cdef uint64_t clock, abc_token
    cdef const char* waste  # Why the rule serves this call alone.
    cdef Term false_term  # Of the rule's test, for this very call; or None.

    cdef Rule ask(self, uint32_t churn):
        self.waste, self.false_term = NULL, None
        self.clock = fs_load_word(&invalidation_clock)
        self.abc_token = 0 if abc_counter == NULL else fs_load_word(abc_counter)
        self.classes = [type(argument) for argument in self.arguments]
        self.forms = [form_of(<PyObject*>argument) for argument in self.arguments]
        self.snapshots = {}
        for cls in (*self.classes, *self.arguments):
            if is_class(<PyObject*>cls) and <uintptr_t><PyObject*>cls not in self.snapshots:
                self.snapshots[<uintptr_t><PyObject*>cls] = ClassSnapshot(cls, churn > 0)
        cdef Call call = Call.__new__(Call)
        call.args = self.arguments[:self.nargs]
        call.kwargs = dict(zip(self.kwnames, self.arguments[self.nargs:])) if self.kwnames else {}
        is_typed = self.weak_signature is not None
        call.static_types = parameter_types_behind(self.weak_signature) if is_typed else (object,) * self.nargs
        call.unstable = self.is_unstable = churn >= UNSTABLE_CHURN
        try:
            rule = self.binder.bind(call)
        except BaseException as error:
            raise without_our_frames(error)
        if not isinstance(rule, Rule):
            raise self.blame(f"{rule!r}, which is not a Rule")
        return rule

    cdef object blame(self, str answer):
        name = (<CBinder>self.binder).name if type(self.binder) is CBinder else type(self.binder).__qualname__
        return BindingError(f"{name}.bind() returned {answer}")

    cdef object blame_guard(self):
        classes = ", ".join([cls.__qualname__ for cls in self.classes])
        return self.blame(f"a rule that fails its own test: {self.false_term!r} is false for the call ({classes})")

    cdef Py_ssize_t position_of(self, Term term) except -1:
        if type(term.argument) is int:
            if term.argument < self.nargs:
                return term.argument
        elif term.argument in self.kwnames:
            return self.nargs + self.kwnames.index(term.argument)
        raise self.blame(f"a rule that guards argument {term.argument!r}, which the call does not have")

    cdef int fill_class_check(self, Check* check, Term term, list watches) except -1:
        cls = (self.classes[check.position] if term.kind == CHECK_TYPE else self.arguments[check.position])
        if not is_identical(<PyObject*>term.subject, <PyObject*>cls):
            # It may have had another class in between, or have one now.
            if term.kind == CHECK_CLASS or type(self.arguments[check.position]) is cls:
                self.false_term = term
            self.waste = "an argument's __class__ was assigned during the bind"
            return 0
        cdef ClassSnapshot before = self.snapshots[<uintptr_t><PyObject*>cls]
        cdef ClassWatch watch = watch_class(before, term.members)
        if watch is None and not before.tag and term.members is None:
            self.waste = "a class has no version tag, so only a guard with members= can be kept for it"
        elif watch is None:
            self.waste = "a class changed during the bind"
        watches.append(watch)
        check.subject = <void*>watch
        check.expected = before.tag if before.tag else NO_TAG
        return 0

    cdef int fill_names_check(self, Check* check, bint of_class_argument, list watches) except -1:
        cls = self.arguments[check.position] if of_class_argument else self.classes[check.position]
        cdef ClassSnapshot before = self.snapshots.get(<uintptr_t><PyObject*>cls)
        if before is None or before.names is None or not before.metaclass_tag:
            self.waste = "a metaclass has no version tag, so only a guard with members= can be kept for its classes"
            return 0
        watches.append(before.names)
        check.of_class_argument, check.subject = of_class_argument, <void*>before.names
        check.expected = before.metaclass_tag
        return 0

    cdef int fill_form_check(self, Check* check, Term term, Arguments args) except -1:
        shape = referent_or_none(<PyObject*>(<Identity>term.subject).holder) if term.kind == CHECK_SHAPE else None
        check.expected = NO_TAG if shape is None else (<Shape>shape).id
        if has_form(check, args):
            return 0
        if form_of(args[check.position]) == self.forms[check.position]:
            self.false_term = term
        self.waste = "an argument's shape or code changed during the bind"
        return 0

    cdef int fill_check(self, Check* check, Term term, list watches, Arguments args) except -1:
        check.kind, check.subject = term.kind, <void*>term.subject
        if term.argument is not None:
            check.position = self.position_of(term)
        if term.kind == CHECK_TYPE or term.kind == CHECK_CLASS:
            self.fill_class_check(check, term, watches)
        elif term.kind == CHECK_SHAPE or term.kind == CHECK_CODE:
            self.fill_form_check(check, term, args)
        elif term.kind == CHECK_NAMES:
            self.fill_names_check(check, term.subject == CHECK_CLASS, watches)
        elif term.kind == CHECK_ASSUMPTION:
            check.subject = &(<Assumption>term.subject).invalidated_at
            check.expected = fs_load_word(<uint64_t*>check.subject)
            if check.expected > self.clock:
                self.waste = "an assumption was invalidated during the bind"
        elif term.kind == CHECK_ABCS:
            check.subject, check.expected = abc_counter, self.abc_token
        elif term.kind == CHECK_PREDICATE:
            check.expected = self.nargs
        elif term.kind == CHECK_UNCACHED:
            self.waste = "the binder's rule is for one call alone"
        return 0

    cdef bint belongs_to_guarded_class(self, object target, list terms) except -1:
        """Such a target often refers to its class, through `super()` or as a class method, and so keeps it alive."""
        owner, member = (target.__self__, target.__func__) if PyMethod_Check(target) else (None, target)
        cdef Term term
        for term in terms:
            if term.kind == CHECK_TYPE or term.kind == CHECK_CLASS or term.kind == CHECK_IDENTITY:
                cls = (self.classes if term.kind == CHECK_TYPE else list(self.arguments))[self.position_of(term)]
                if is_class(<PyObject*>cls) and (
                    cls is target or (owner is None or owner is cls) and has_member(cls, member)
                ):
                    return True
        return False

    cdef int set_target(self, BoundRule bound, Rule rule, list terms) except -1:
        target = rule.target
        if rule.weak or is_weak_target(target) and (
            self.belongs_to_guarded_class(target, terms) or give_to_keeper(rule, bound, terms)
        ):
            if PyMethod_Check(target):
                bound.weak_receiver = PyWeakref_NewRef(target.__self__, None)
                target = target.__func__
            target = PyWeakref_NewRef(target, None)
        elif type(target) is Primitive:
            bound.data.entry = (<Primitive>target).vectorcall
        elif type_of(<PyObject*>target) == &PyCFunction_Type:
            bound.data.entry = entry_of_built_in(target, self.nargs == 2 and not self.kwnames)
        elif not self.kwnames and fs_may_call_unowned(<PyObject*>target):
            bound.data.entry = call_unowned
        elif type(target) is CTarget:
            bound.data.entry = run_c_target
        else:
            bound.data.entry = fs_call_function if is_function(<PyObject*>target) else fs_call_borrowed
        bound.held_target = target
        bound.data.callee = <PyObject*>target
        return 0

    cdef BoundRule compile(self, Rule rule, Arguments args):
        """Returns None, and sets `waste` or `false_term`, if the rule cannot be kept."""
        cdef list terms = sorted(rule.guard.terms, key=checking_order), watches = []
        cdef BoundRule bound = BoundRule.__new__(BoundRule)
        cdef RuleData* data = <RuleData*>calloc(1, sizeof(RuleData) + max(0, len(terms) - 1) * sizeof(Check))
        cdef Check* check
        cdef Py_ssize_t i
        if data == NULL:
            raise MemoryError()
        data.owner, data.nargs, data.simple_nargs, data.end = <PyObject*>bound, self.nargs, -1, data.checks
        bound.data, bound.guard, bound.weak_signature = data, rule.guard, self.weak_signature
        if self.kwnames:
            bound.kwnames = self.kwnames
            data.kwnames = <PyObject*>self.kwnames
        self.set_target(bound, rule, terms)
        for i in range(len(terms)):
            check = data.checks + i
            self.fill_check(check, terms[i], watches, args)
            add_to_plan(&data.plan, check)
            # Classes and words were compared with the snapshot: one that has changed since is not the binder's fault.
            if (check.kind == CHECK_IDENTITY or CHECK_CLASS < check.kind < CHECK_UNCACHED) and self.waste == NULL:
                if not passes(data, check, args, data.kwnames):
                    self.false_term = terms[i]
            if self.false_term is not None:
                return None
        if self.waste == NULL and not hash_call(&data.hash, &data.plan, args, self.nargs, data.kwnames):
            self.waste = "an argument cannot be hashed"
        if self.waste != NULL:
            return None
        bound.watches, data.end = tuple(watches), data.checks + len(terms)
        note_if_simple(data)
        return bound


cdef bint give_to_keeper(Rule rule, BoundRule bound, list terms) except -1:
    """A guest's method leads back to the guest's class and so to its shapes, which a rule must not keep alive."""
    cdef Shape keeper = rule.keeper
    cdef Term term
    for term in terms:
        if keeper is None and term.kind == CHECK_SHAPE:
            keeper = referent_or_none(<PyObject*>(<Identity>term.subject).holder)
    if keeper is None or holds_nothing(rule.target):
        return False
    keeper.targets[PyWeakref_NewRef(bound, keeper.targets.pop)] = rule.target
    return True


cdef tuple checking_order(Term term):
    return term.kind, term.argument if term.kind == CHECK_TYPE and type(term.argument) is int else -1


cdef object bind_and_publish(
    RuleCache cache, object weak_signature, uint64_t epoch, Arguments args, Py_ssize_t nargs, PyObject* kwnames
):
    """Returns the target. It is right for this call even if the rule cannot be kept, so a miss never loops."""
    cdef Bind bind = Bind.__new__(Bind)
    if count_arguments(nargs, kwnames) >= 1 << 31:
        raise OverflowError("a call through a site takes fewer than 2**31 arguments")
    bind.binder, bind.nargs, bind.weak_signature = cache.binder, nargs, weak_signature
    bind.arguments = tuple_of(args, count_arguments(nargs, kwnames))
    bind.kwnames = () if kwnames == NULL else <tuple>kwnames
    for keyword in bind.kwnames:
        if not isinstance(keyword, str):
            raise TypeError("keywords must be strings")
    fs_add_word(&cache.binds, 1)
    cdef Rule rule
    cdef BoundRule bound
    for _attempt in range(<int>MOST_FALSE_RULES):
        rule = bind.ask(cache.data.churn)
        bound = bind.compile(rule, args)
        if bind.false_term is None:
            break
    else:
        raise bind.blame_guard()
    if bound is None:
        fs_begin_write()
        note_waste(cache, bind.waste)
        fs_end_reorder()
        return rule.target
    # A general rule would stop the binder's other sites from learning better ones.
    if cache.shared is not None and not (bind.is_unstable and is_more_general(bound.data, &cache.shared.data)):
        publish(cache.shared, bound.data, epoch)
    publish(cache, bound.data, epoch)
    return rule.target
