import io
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive.secrets.eraser import Eraser
from ccarchive.secrets.fingerprint import Fingerprint
from ccarchive.secrets.spelling import skeleton

TEXT = "Invented-Quince-77-and-more"


def eraser_of(*texts):
    return Eraser(Fingerprint.of(skeleton(text.encode())) for text in texts)


def record(value, **options):
    return json.dumps({"text": value}, separators=(",", ":"), **options).encode() + b"\n"


def test_a_fingerprint_survives_its_codec_and_holds_no_piece_of_the_text():
    fingerprint = Fingerprint.of(TEXT.encode())
    written = json.dumps(fingerprint.to_json())
    assert Fingerprint.from_json(json.loads(written)) == fingerprint
    assert not any(TEXT[start : start + 4] in written for start in range(len(TEXT) - 3))
    assert Fingerprint.of(TEXT.encode()).digest != fingerprint.digest


def test_a_stored_fingerprint_still_finds_its_text():
    row = {
        "length": "27",
        "sketch": "dcdccdcdbdadc",
        "salt": "5aaf383b51ea9291aac434651997ad5d",
        "digest": "1baaaa0a0555802254c5e9638811ec30",
    }
    assert Eraser([Fingerprint.from_json(row)]).mask_text(f"a{TEXT}b") == f"a{'*' * len(TEXT)}b"


def test_a_text_that_differs_in_one_character_stays():
    lines = record(TEXT[:-1] + "x") + record("x" + TEXT[1:])
    assert eraser_of(TEXT).mask(lines) == lines


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    middle=st.text('ab"\\/\t&é鍵😀 ,:{}n', max_size=8),
    first=st.sampled_from('"né😀Q'),
    before=st.text('xy"\\\n é', max_size=4),
    after=st.text('xy"\\\n é', max_size=4),
    depth=st.integers(1, 3),
    ascii_only=st.booleans(),
    colour_at=st.none() | st.integers(1, 8),
)
def test_every_spelling_is_masked_and_nothing_else(
    middle, first, before, after, depth, ascii_only, colour_at
):
    text = f"{first}QZ7-{middle}-K9W"
    shown = text
    if colour_at:
        shown = f"{text[:colour_at]}\x1b[01;31m\x1b[K{text[colour_at:]}"
    value = f"start {before}{shown}{after} end"
    for _ in range(depth - 1):
        value = json.dumps(value, ensure_ascii=ascii_only)
    line = record(value, ensure_ascii=ascii_only)
    eraser = eraser_of(text)
    masked = eraser.mask(line)
    assert len(masked) == len(line)
    assert not set(b"QZ7KW") & set(masked)
    left = json.loads(masked)["text"]
    assert "start " in left and " end" in left
    assert [left.count(c) for c in "xy"] == [(before + after).count(c) for c in "xy"]
    assert eraser.mask(masked) == masked


def test_plain_text_with_quotes_and_colour():
    line = b'pass=In\x1b[1mv"ented\\pw\r\nnext'
    assert eraser_of('Inv"ented\\pw').mask(line) == b"pass=" + b"*" * 16 + b"\r\nnext"


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ("48151623", b'{"pin":48151623,"a":"48151623"}', b'{"pin":99999999,"a":"********"}'),
        ('"pw":"fig-tree"', b'{"pw":"fig-tree"}', b'{"**":"********"}'),
        ("nice-password", b'{"a":"x\\nice-password"}', b'{"a":"x**************"}'),
    ],
)
def test_a_record_stays_json(text, line, expected):
    assert eraser_of(text).mask(line) == expected


def test_overlapping_texts_are_both_masked_in_either_order():
    texts = ["abcdefgh12", "gh12345678"]
    for eraser in (eraser_of(*texts), eraser_of(*reversed(texts))):
        assert eraser.mask(b"<abcdefgh12345678>") == b"<" + b"*" * 16 + b">"


def test_a_half_written_record_is_masked_as_the_whole_one_will_be():
    eraser, line = eraser_of(TEXT), record(f"the key is {TEXT}, see")
    whole = eraser.mask(line)
    for end in range(line.index(b"Inv") + 8, len(line)):
        assert eraser.mask(line[:end]) == whole[:end]


def test_a_finished_text_that_ends_like_the_beginning_stays():
    assert eraser_of(TEXT).mask(TEXT[:12].encode()) == TEXT[:12].encode()


def test_a_title_that_was_cut_inside_the_text():
    assert eraser_of(TEXT).mask_title(f"Use {TEXT[:12]}…") == f"Use {'*' * 12}…"


def test_a_masked_file_reads_alike_from_any_place():
    chance = random.Random(1)
    lines = [record("x" * chance.choice([5, 900, 300_000]) + TEXT) for _ in range(9)]
    plain = record("clean") + b"".join(lines)
    expected = plain.replace(TEXT.encode(), b"*" * len(TEXT))
    file = eraser_of(TEXT).reading(io.BytesIO(plain))
    assert file.read() == expected
    first = expected.index(b"*")
    assert file.masked_before(first + 1) and not file.masked_before(first)
    for start in [first + 3, len(plain) - 9, len(plain) + 5, *chance.sample(range(len(plain)), 9)]:
        file.seek(start)
        assert file.read(70_000) == expected[start : start + 70_000]
