from hypothesis import given
from hypothesis import strategies as st

from ccarchive.transcript.records import Call
from ccarchive.views import tools
from ccarchive.views.tools import DiffRow

NAMES = ["Bash", "Edit", "MultiEdit", "Write", "TodoWrite", "Agent", "mcp__tracker__list"]
KEYS = ["command", "file_path", "old_string", "new_string", "edits", "content", "todos", "prompt"]
values = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


def test_several_edits_of_one_file():
    edits = [
        {"old_string": "a\r\nb", "new_string": "a\r\nc"},
        {"old_string": "x", "new_string": ""},
    ]
    tool = tools.describe(
        Call("1", "MultiEdit", {"file_path": "C:\\a\\b\\c\\d.py", "edits": edits})
    )
    rows = [(" ", "a"), ("-", "b"), ("+", "c"), ("…", ""), ("-", "x")]
    assert tool.diff_rows() == [DiffRow(*row) for row in rows]
    assert (tool.headline, tools.tally(tool.diff_rows())) == ("…/b/c/d.py", "+1 −2")


def test_an_argument_that_changes_the_meaning_is_still_shown():
    given = {"file_path": "/a", "old_string": "a", "new_string": "b", "replace_all": True}
    assert tools.describe(Call("1", "Edit", given)).arguments == "replace_all: true"


@given(st.sampled_from(NAMES), st.dictionaries(st.sampled_from(KEYS), values))
def test_any_input_reads_as_text_and_is_left_as_it_was(name, arguments):
    before = repr(arguments)
    tool = tools.describe(Call("1", name, arguments))
    texts = [tool.headline, tool.main_text, *(row.text for row in tool.diff_rows())]
    assert all(isinstance(text, str) for text in texts)
    assert repr(arguments) == before
