"""Questions that lie over a screen."""

from __future__ import annotations

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from ccarchive.base.text import harmless

KEYS = """\
enter  Go to a row's source; in the conversation, unfold
c      Copy
p  P   Pin or unpin, for this session or for its project
w      Write a file back, as it was here
r      Resume from here, in a new session
/      Search this session      t    Go to a time or line
1 to 4 or ← →   Change tab      tab  Change list
↑ ↓ j k         Message         n N  Your words
PgUp PgDn       Screen          [ ]  Compaction
Home End        Either end      esc  Back        q  Quit"""


class Typed(ModalScreen[str]):
    """Gives what was typed, or nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss('')")]

    def __init__(self, question: str, value: str = "") -> None:
        super().__init__()
        self._question, self._value = question, value

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(self._question)
            yield Input(self._value, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Choice(ModalScreen[str]):
    """Gives the answer that was chosen, or nothing."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss('')")]

    def __init__(self, question: str, answers: list[str], way_out: str = "Cancel") -> None:
        super().__init__()
        self._question, self._answers, self._way_out = question, answers, way_out

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog", can_focus=False):
            yield Static(harmless(self._question), markup=False)
            yield OptionList(
                *map(harmless, self._answers), self._way_out, markup=False, compact=True
            )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss([*self._answers, ""][event.option_index])
