"""Taking off the remote every byte that was forgotten or erased, and nothing else."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ccarchive.store import reach
from ccarchive.store.branches import Branch
from ccarchive.sync.remote import Remote
from ccarchive.sync.send import PUSH_BYTES


def outdated(remote: Remote, damaged: Collection[str]) -> set[Branch]:
    """The remote's branches whose tips the archive has seen, and no longer has.

    One that is excluded or damaged here is not among them: the remote may hold its only copy.
    """
    found = set()
    for branch, tip in remote.ledger.tips().items():
        if branch.key in damaged or remote.progress.declined.get(branch.ref) == tip:
            continue
        ours = remote.view.tip(branch)
        if ours != tip and all(commit.id != tip for commit in remote.view.commits(ours)):
            found.add(branch)
    return found


def purge(remote: Remote, leaving: Collection[Branch]) -> int:
    """Write again each parcel that holds what no branch needs, under its own number.

    The newest go first, so that whenever this stops, each branch still named there is whole.
    Returns the bytes sent.
    """
    ledger = remote.ledger
    ledger.set_wanted(_needed(remote, leaving))
    numbers = ledger.with_unwanted()
    sent = unpushed = 0
    for number in numbers:
        items = [remote.view.objects.read(oid) for oid in ledger.wanted_in(number)]
        refs = {ref: tip for ref, tip in ledger.refs_in(number).items() if ledger.is_wanted(tip)}
        ledger.remove(number)
        if items or refs:
            unpushed += remote.add(refs, items, number)
        if unpushed >= PUSH_BYTES or number == numbers[-1]:
            remote.push()
            sent, unpushed = sent + unpushed, 0
    return sent


def _needed(remote: Remote, leaving: Collection[Branch]) -> Iterator[str]:
    for branch, tip in remote.ledger.tips().items():
        if branch not in leaving:
            yield from (oid for oid, _ in reach.walk(remote.view, tip, set(), lenient=True))
