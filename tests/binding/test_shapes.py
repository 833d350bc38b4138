"""Shapes, shaped objects and `Expando`."""

import copy
import gc
import pickle
import sys
import types
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsite as fs
from fastsite import expr as E
from fastsite import messages as M
from tests.binding.support import GuestError, Wording, from_python, from_tree, warm
from tests.support import new_class, outcome, run_python, run_threads, site_of


def shaped(shape=None, **fields):
    instance = fs.Shaped(shape or fs.Shape())
    fs.Fields(instance).update(fields)
    return instance


class Labelled(fs.Expando):
    __slots__ = ("slot",)
    kind = "class"

    @property
    def label(self):
        return f"<{self.name}>"


class TestShape:
    def test_is_shared_by_the_same_fields_in_the_same_order(self):
        owner = object()
        empty = fs.Shape(owner)
        first, second, swapped = shaped(empty, a=1, b=2), shaped(empty, a=3, c=0, b=4), shaped(empty, b=1, a=2)
        del fs.Fields(second)["c"]
        assert fs.Shape.of(first) is fs.Shape.of(second) is not fs.Shape.of(swapped)
        assert fs.Shape.of(first).owner is owner and fs.Shape.of(shaped(a=1, b=2)) is not fs.Shape.of(first)

    @pytest.mark.parametrize(("count", "is_dictionary"), [(64, False), (65, True)])
    def test_gives_way_to_a_dictionary_past_64_fields(self, count, is_dictionary):
        fields = {f"f{i}": i for i in range(count)}
        instance = shaped(**fields)
        assert fs.Shape.of(instance).is_dictionary is is_dictionary
        assert list(fs.Fields(instance).items()) == list(fields.items())

    def test_unique_keys_stop_making_shapes_but_recurring_ones_do_not(self):
        empty, before = fs.Shape(), fs.Shape().id
        for number in range(20_000):
            shaped(empty, **{f"key{number}": number})
        assert fs.Shape().id - before < 2200
        assert sum(type(each) is fs.Shape and each.id >= empty.id for each in gc.get_objects()) < 100
        assert not [fs.Shape.of(shaped(empty, a=1, b=2)) for _ in range(5)][-1].is_dictionary

    def test_guard_holds_its_shape_weakly(self):
        site = site_of(lambda x: fs.Rule(fs.Guard.shape(0, fs.Shape.of(x)), fs.Primitive.constant(tuple(fs.Fields(x)))))
        owner = new_class()()
        first, second, watch = shaped(fs.Shape(owner), a=1), shaped(b=1), weakref.ref(owner)
        assert [site(each) for each in (first, second, first)] == [("a",), ("b",), ("a",)] and site.stats.binds == 2
        del owner, first
        gc.collect()
        assert watch() is None and sorted(rule.ended for rule in site.rules) == [False, True]

    def test_a_guard_for_another_shape_is_the_binders_fault(self):
        other = fs.Shape()
        for value in (shaped(), 5):
            with pytest.raises(fs.BindingError, match="fails its own test"):
                site_of(lambda x: fs.Rule(fs.Guard.shape(0, other), id))(value)

    def test_one_site_learns_1000_of_them(self):
        empty = fs.Shape()
        values = [fs.Expando() for _ in range(1000)]
        for number, value in enumerate(values):
            fs.Shaped.__init__(value, empty.adding(f"key{number}").adding("x"), None, number)
        site = fs.Language().site(M.GetMember("x"))
        assert [site(value) for value in values * 2] == [*range(1000)] * 2 and site.stats.binds == 1000

    @pytest.mark.parametrize(
        "misuse",
        [
            lambda: fs.Shaped(fs.Shape().adding("a")),
            lambda: shaped(a=1).__init__(fs.Shape()),
            lambda: fs.Shape().adding(1),
            lambda: fs.Shape.of(1),
            lambda: fs.Fields(None),
            lambda: fs.Guard.code(0, len),
            lambda: fs.Primitive(),
            lambda: fs.new_instance(dict, fs.Shape()),
            lambda: fs.new_instance(fs.Shaped, fs.Shape().adding("a")),
        ],
    )
    def test_misuse_is_a_type_error(self, misuse):
        with pytest.raises(TypeError):
            misuse()


class GuestClass:
    """Its methods lead back to it, as those of a real one do through their globals."""

    def __init__(self):
        self.shape, self.method = fs.Shape(self), lambda this: self

    class __meta_object__(fs.MetaObject):
        def invoke(self, request):
            if request.unstable:
                return E.call(GuestInstance, E.member(self.expression, "shape"))
            return fs.new_instance(GuestInstance, self.guard_identity().shape)


class GuestInstance(fs.Shaped):
    __slots__ = ()

    class __meta_object__(fs.MetaObject):
        def set_member(self, request, value):
            return self.write_field(request.message.name, value)

        def invoke_member(self, request):
            return E.call(self.guard_shape().owner.method, self.expression)


class TestGuestClasses:
    def test_are_not_kept_alive_by_rules(self, sender):
        make, write, call = sender(M.Invoke()), sender(M.SetMember("x")), sender(M.InvokeMember("method"))
        cls = GuestClass()
        for _ in range(20):
            instance = make(cls)
            assert write(instance, 1) == 1 and call(instance) is cls
        watch = weakref.ref(cls)
        del cls, instance
        gc.collect()
        assert watch() is None

    def test_keep_their_rules_through_a_collection(self):
        language, cls = fs.Language(), GuestClass()
        make, write = language.site(M.Invoke()), language.site(M.SetMember("x"))
        for _ in range(3):
            write(make(cls), 1)
            gc.collect()
        assert make.stats.binds == write.stats.binds == 1

    def test_let_go_of_the_target_of_a_rule_that_is_gone(self):
        cls, site = GuestClass(), fs.Language().site(M.InvokeMember("method"))
        site(GuestInstance(cls.shape))
        watch, cls.method = weakref.ref(cls.method), None
        assert watch() is not None
        del site
        gc.collect()
        assert watch() is None

    def test_made_at_every_call_get_a_general_rule_at_that_site_alone(self):
        language = fs.Language()
        busy, calm = language.site(M.Invoke()), language.site(M.Invoke())
        for _ in range(10_000):
            busy(GuestClass())
        assert busy.stats.binds < 9000
        assert "construct" in repr(calm.lookup(GuestClass()))


def test_primitives_are_safe_with_any_arguments():
    shape, make = fs.Shape().adding("x"), fs.Primitive
    primitives = [
        *[make.get_field(shape, "x"), make.set_field(shape, "x"), make.set_field(shape, "y"), make.delete_field("x")],
        *[make.has_field(1, "x"), make.get_member("x"), make.set_member("x"), make.delete_member("x")],
        *[make.call_member("x"), make.set_item(), make.call_first(), make.call_with_rest(1), make.argument(2)],
        *[make.raise_from(list), make.are_plain(3), make.__new__(make)],
    ]
    for primitive in primitives:
        for first in (None, 1, shaped(), shaped(y=1, x=2), fs.Shaped(shape, 1), new_class(x=1)()):
            for count in range(4):
                for named in ({}, {"key": 1}):
                    result = outcome(primitive, *[first] * count, **named)
                    assert type(result) is not tuple or result[0] in (TypeError, AttributeError), primitive
    assert primitives[0](shaped(y=1, x=2)) == 2


steps = st.lists(st.tuples(st.sampled_from("gsssdim"), st.integers(0, 2), st.sampled_from("abcdefg")), max_size=40)


@pytest.mark.parametrize("send", [from_python, from_tree])
def test_expando_is_like_a_namespace(send):
    kinds = {"g": M.GetMember, "s": M.SetMember, "d": M.DeleteMember, "i": M.InvokeMember}
    sites = {(kind, name): send(message(name)) for kind, message in kinds.items() for name in "abcdefg"}

    @given(steps)
    def compare(steps):
        pairs = [(fs.Expando(), types.SimpleNamespace()) for _ in range(3)]
        for number, (kind, which, name) in enumerate(steps):
            if kind == "m":
                for each in pairs[which]:
                    for i in range(30):
                        setattr(each, f"{name}{i}", i)
                continue
            rest = [lambda number=number: number] if kind == "s" else []
            ours, theirs = (outcome(sites[kind, name], each, *rest) for each in pairs[which])
            assert ours == theirs or ours[0] is theirs[0] is AttributeError
        for ours, theirs in pairs:
            assert list(fs.Fields(ours).items()) == list(vars(theirs).items())

    compare()


class TestExpando:
    def test_from_plain_python(self):
        value = fs.Expando({"a b": 1}, self=2)
        value.me = value
        assert repr(value) == "Expando(a b=1, self=2, me=...)" and "me" in dir(value)
        assert outcome(delattr, value, "x") == (AttributeError, "'Expando' object has no attribute 'x'")
        assert fs.Expando(a=1, b=2) == fs.Expando(b=2, a=1) != fs.Expando(a=1)
        for copied in (copy.deepcopy(value), pickle.loads(pickle.dumps(value))):
            assert copied.me is copied and copied.self == 2

    def test_a_subclass_has_pythons_order_of_members(self, sender):
        value = Labelled(name="n")
        read = {name: sender(M.GetMember(name)) for name in ("kind", "label", "slot", "name")}
        sender(M.SetMember("slot"))(value, 1)
        assert [warm(site, value) for site in read.values()] == ["class", "<n>", 1, "n"]
        sender(M.SetMember("kind"))(value, "own")
        assert read["kind"](value) == value.kind == "own" and list(fs.Fields(value)) == ["name", "kind"]
        assert outcome(sender(M.SetMember("label")), value, 1)[0] is AttributeError
        assert pickle.loads(pickle.dumps(value)).slot == 1
        later = new_class("Later", fs.Expando)(name=1)
        assert warm(read["name"], later) == 1
        type(later).name = property(lambda self: 2)
        assert read["name"](later) == later.name == 2

    @pytest.mark.parametrize("padding", [0, 70])
    def test_ignoring_case_and_missing_members(self, sender, padding):
        language, value = Wording(checking=True), fs.Expando({f"f{i}": i for i in range(padding)})
        read, write = (sender(kind("name", ignore_case=True), language) for kind in (M.GetMember, M.SetMember))
        assert outcome(read, value)[0] is outcome(sender(M.DeleteMember("name"), language), value)[0] is GuestError
        value.Name = 1
        assert (read(value), write(value, 2), value.Name) == (1, 2, 2)
        value.NAME = 3
        assert outcome(read, value)[0] is outcome(write, value, 1)[0] is fs.AmbiguousMemberError
        value.name = 4
        assert read(value) == 4

    def test_an_unstable_site_stops_guarding_shapes(self):
        empty, site = fs.Shape(), fs.CallSite(fs.Language().binder(M.GetMember("x")), maxsize=4)
        for number in range(200):
            value = fs.Expando()
            fs.Shaped.__init__(value, empty.adding(f"key{number}").adding("x"), None, number)
            assert site(value) == number
        assert site.stats.binds < 50 and outcome(site, fs.Expando())[0] is AttributeError

    def test_takes_half_the_memory_of_a_namespace(self):
        ours, theirs = fs.Expando(a=1, b=2, c=3, d=4), types.SimpleNamespace(a=1, b=2, c=3, d=4)
        assert 2 * sys.getsizeof(ours) <= sys.getsizeof(theirs) + sys.getsizeof(vars(theirs))

    @pytest.mark.parametrize("padding", [0, 10, 70])
    def test_cycles_are_collected(self, padding):
        value, held = fs.Expando({f"f{i}": i for i in range(padding)}), object()
        count, value.held, value.me = sys.getrefcount(held), held, value
        del value
        gc.collect()
        assert sys.getrefcount(held) == count

    def test_a_finalizer_may_change_the_object_that_drops_it(self, sender):
        value = fs.Expando()

        class Meddler:
            def __del__(self):
                fs.Fields(value).clear()
                fs.Fields(value).update({f"f{i}": i for i in range(9)})

        for drop in (lambda: sender(M.SetMember("x"))(value, 1), lambda: delattr(value, "x")):
            value.x = Meddler()
            drop()
            assert list(fs.Fields(value).values()) == list(range(9))

    def test_threads_may_share_one(self):
        value = fs.Expando()

        def churn(name):
            write, read, delete = (fs.python.site(kind(name)) for kind in (M.SetMember, M.GetMember, M.DeleteMember))
            for number in range(500):
                write(value, [number])
                assert read(value) == [number]
                delete(value)

        run_threads(*[lambda name=name: churn(name) for name in "abcdef"])
        assert not fs.Fields(value)

    def test_a_million_long_chain_is_freed(self):
        source = """
            import fastsite as fs
            link, chain = fs.Shape().adding("next"), None
            for _ in range(10**6):
                chain = fs.Shaped(link, chain)
            del chain
            print("freed")
        """
        assert run_python(source) == "freed"
