import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memnest_mcp.hosts.setup import json_text

VALUES = st.recursive(
    st.none() | st.integers(2, 9) | st.text('a/*"\\,한', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)
OBJECTS = st.dictionaries(st.sampled_from("abcd"), VALUES)


def scattered(value, random):
    """`value` as JSON5, with numbered comments and odd spacing between its tokens."""
    numbers = iter(range(10_000))

    def gap():
        number = next(numbers)
        return random.choice(["", " ", "\n  ", f"/* c{number}c */", f" // c{number}c\n"])

    def text(value):
        if isinstance(value, dict):
            items, ends = [f"{key}:{text(item)}" for key, item in value.items()], "{}"
        elif isinstance(value, list):
            items, ends = [text(item) for item in value], "[]"
        else:
            return json.dumps(value)
        body = ",".join(gap() + item + gap() for item in items)
        return ends[0] + body + (random.choice(["", ","]) if items else "") + gap() + ends[1]

    return gap() + text(value) + gap()


@settings(max_examples=150)
@given(OBJECTS, OBJECTS, st.randoms(use_true_random=False))
def test_any_edit_gives_the_wanted_value_and_keeps_every_comment(old, new, random):
    text = scattered(old, random)
    assert json_text.parse(text) == old
    edited = json_text.rewrite(text, new)
    assert json_text.parse(edited) == new
    assert set(re.findall(r"c\d+c", edited)) == set(re.findall(r"c\d+c", text))


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, 4, "\t"]))
def test_strict_json_stays_strict(old, new, indent):
    assert json.loads(json_text.rewrite(json.dumps(old, indent=indent), new)) == new


@given(OBJECTS, VALUES, st.sampled_from([None, 2, 4, "\t"]))
def test_adding_a_member_and_removing_it_restores_the_text(old, value, indent):
    text = json.dumps(old, indent=indent)
    assert json_text.rewrite(json_text.rewrite(text, old | {"new": value}), old) == text


def test_json5_is_read():
    text = "{a: 'it\\'s \\x41', $b: [0x1F, .5, +2,], 'c': \"http://x/*y*/\", /* , */ d: true}"
    expected = {"a": "it's A", "$b": [31, 0.5, 2], "c": "http://x/*y*/", "d": True}
    assert json_text.parse(text) == expected


def test_a_new_member_is_laid_out_like_its_siblings():
    text = '{\n\t"a": 1 // mine\n}\n'
    expected = '{\n\t"a": 1, // mine\n\t"b": {\n\t\t"c": 2\n\t}\n}\n'
    assert json_text.rewrite(text, {"a": 1, "b": {"c": 2}}) == expected


@pytest.mark.parametrize("text", ['{"a": 1', '{"a" 1}', "{} {}", '{"a": nope}', "[1 2]", "{/* x}"])
def test_broken_text_is_refused_with_its_place(text):
    with pytest.raises(ValueError, match="line 1 column"):
        json_text.parse(text)
