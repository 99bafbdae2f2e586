"""Following one file on one disk through what is known of it, and saying how sure each state is."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ccarchive.recovery.files import forms, patches, sightings
from ccarchive.recovery.files.events import Change, Event
from ccarchive.recovery.files.forms import Content, as_read, with_lf
from ccarchive.recovery.files.marks import Place
from ccarchive.recovery.files.patches import Hunk
from ccarchive.recovery.files.sightings import Sighting
from ccarchive.recovery.files.steps import Step

Source = Literal["recorded", "replayed", "unknown"]
BEFORE = "before"


class State(NamedTuple):
    step: Step
    place: Place
    tool: str
    source: Source
    content: Content | None
    base: str | None = None  # with LF; None where it is not known
    hunks: tuple[Hunk, ...] = ()
    form_known: bool = True  # its line ends and encoding were recorded too


class Replay:
    def __init__(self, form: Content | None) -> None:
        """`form` is any backup of the file: it shows the line ends until something better does."""
        self.states: list[State] = []
        self._current: Content | None = None
        self._outdated: Content | None = None  # until the outside change to it has been seen
        self._form = form
        self._backup: Step | None = None  # that holds the current content

    def add(self, step: Step, found: Event | Content) -> None:
        if isinstance(found, Change):
            self._change(step, found)
        elif isinstance(found, Sighting):
            self._sighting(step, found)
        else:
            self._backed_up(step, found)

    def _backed_up(self, step: Step, content: Content) -> None:
        self._form = content
        last = self._last_content()
        lacks_only_form = self._reads_as_last(content.text) and not self.states[-1].form_known
        if content == last or lacks_only_form:
            confirmed = self.states[-1]._replace(source="recorded", form_known=True)
            self.states[-1] = confirmed._replace(content=content)
        self._found(step, step.mark.result, step.mark.tool, content)
        self._backup = step

    def _sighting(self, step: Step, sighting: Sighting) -> None:
        if self._current and sightings.agrees(as_read(self._current.text), sighting):
            return
        if sighting.whole is not None:
            self._found(step, step.mark.result, step.mark.tool, self._from_read(sighting.whole))
            return
        self._outdated = self._current or self._outdated
        self._current = self._backup = None
        if self._outdated:
            text = as_read(self._outdated.text)
            mended = sightings.mended(text, sighting)
            if mended is not None and mended != text:
                self._current = self._from_read(mended)

    def _from_read(self, text: str) -> Content:
        if self._form and self._form.text.startswith(forms.BOM):
            text = forms.BOM + text
        return forms.in_form_of(text, self._form)

    def _change(self, step: Step, change: Change) -> None:
        base, is_direct = self._base(step, change)
        source, content = self._outcome(step, change, base, is_direct)
        hunks = change.hunks
        if content is None:
            base, hunks = None, hunks or patches.unplaced(change.replacements)
        elif self._form or change.after is not None or change.created:
            self._form = content
        mark, form_known = step.mark, self._form is not None
        self.states.append(
            State(step, mark.result, mark.tool, source, content, base, hunks, form_known)
        )
        self._current, self._outdated, self._backup = content, None, None

    def _outcome(
        self, step: Step, change: Change, base: str | None, is_direct: bool
    ) -> tuple[Source, Content | None]:
        if change.after is not None and step.mark.tool == "NotebookEdit":
            return "recorded", forms.in_form_of(change.after, self._form)
        if change.after is not None:
            return "recorded", forms.as_written(change.after, self._form)
        if base is None or not change.replacements:
            return "unknown", None
        edited = patches.edited(base, change.replacements, change.hunks)
        if edited is None:
            return "unknown", None
        content = forms.in_form_of(edited.text, self._form)
        if is_direct and edited.certain:
            return "recorded", content
        return "replayed", content

    def _base(self, step: Step, change: Change) -> tuple[str | None, bool]:
        """The file just before a change, and whether that is recorded rather than inferred."""
        if change.created:
            self._form = None
            return "", True
        if change.before is not None:
            self._take_original(step, change.before)
            return with_lf(change.before), True
        if self._current is None:
            return None, False
        return with_lf(self._current.text), self._is_undisturbed(step)

    def _take_original(self, step: Step, text: str) -> None:
        if with_lf(text) != text:
            self._form = forms.as_written(text, self._form)
        content = forms.in_form_of(text, self._form)
        if not self._reads_as_last(text):
            self._found(step, step.mark.call, BEFORE, content)
        elif not self.states[-1].form_known:
            # A Read drops a byte order mark, which the original has.
            self.states[-1] = self.states[-1]._replace(content=content)

    def _is_undisturbed(self, step: Step) -> bool:
        """Whether nothing that could have changed the file has run since its backup."""
        backup = self._backup
        if backup is None or backup.session.id not in step.held_by:
            return False
        if backup.mark.commands < 0:
            return True
        return backup.file == step.file and backup.mark.commands == step.mark.commands

    def _found(self, step: Step, place: Place, tool: str, content: Content) -> None:
        """A state that no call made: the file as it was at first, or after an outside change."""
        if content != self._last_content():
            known = [state.content for state in self.states if state.content]
            base = next((with_lf(earlier.text) for earlier in reversed(known)), None)
            form_known = self._form is not None
            self.states.append(State(step, place, tool, "recorded", content, base, (), form_known))
        self._current, self._backup = content, None

    def _last_content(self) -> Content | None:
        if not self.states:
            return None
        return self.states[-1].content

    def _reads_as_last(self, text: str) -> bool:
        last = self._last_content()
        return last is not None and as_read(last.text) == as_read(text)
