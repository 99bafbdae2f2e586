from hypothesis import given
from hypothesis import strategies as st

from ccarchive.transcript import given_back
from ccarchive.transcript.given_back import Given

words = st.builds(
    Given,
    text=st.text('ab "\n-:日', min_size=1, max_size=20),
    line=st.integers(0, 99_999),
    session=st.sampled_from(["", "5a3b9c1d", "my notes"]),
    question=st.sampled_from(["", 'Call it "a" or "b"?']),
    day=st.sampled_from(["2027-01-30", "2027-01-31"]),
)


@given(st.lists(words, max_size=4))
def test_what_was_given_is_read_back_exactly(items):
    assert given_back.parse(f"Heading\n{given_back.block(items)}\nMore") == items
