"""Taking in other machines' branches. They stay in quarantine until they have been verified."""

from __future__ import annotations

import os
from collections.abc import Collection

from ccarchive.base.errors import BusyError, DamagedError
from ccarchive.claude import folders
from ccarchive.sessions.rules import erased, forgotten, unfinished
from ccarchive.sessions.rules.policy import Policy
from ccarchive.store import masking, reach, rewrite
from ccarchive.store.branches import FORGOTTEN, SESSIONS, Branch
from ccarchive.store.check import BranchCheck
from ccarchive.store.repository import Repository
from ccarchive.sync import exclusions, lines
from ccarchive.sync.kinds import CONTENT
from ccarchive.sync.lines import Move
from ccarchive.sync.remote import Remote

_LOOSE_OBJECTS = 40  # more than these go into a pack
_ATTEMPTS = 5


class Receiver:
    def __init__(self, repository: Repository, remote: Remote) -> None:
        self.repository, self.remote, self.view = repository, remote, remote.view
        self.announced = remote.read_new_parcels()
        self.moved: list[Move] = []
        self.declined: set[str] = set()  # sessions
        self.damaged: set[str] = set()

    def take(self, kinds: Collection[str]) -> None:
        """Hooks are not kept waiting, so one may move a branch meanwhile: then judge it again."""
        self._policy = Policy(self.repository.home)
        self._eraser = erased.eraser(self.repository)
        offers = {
            branch: tip for branch, tip in self.remote.ledger.tips().items() if branch.kind in kinds
        }
        for _ in range(_ATTEMPTS):
            judged = [self._judge(branch, tip) for branch, tip in offers.items()]
            overtaken = self._accept([move for move in judged if move])
            offers = {branch: offers[branch] for branch in overtaken}
            if not offers:
                return
        raise BusyError("Sessions keep changing during the sync. Run `ccarchive sync` again.")

    def _judge(self, branch: Branch, theirs: str) -> Move | None:
        if self.remote.progress.declined.get(branch.ref) == theirs:
            return None
        try:
            ours = self.repository.tip(branch)
            if self._is_known(branch, ours, theirs):
                return None
        except DamagedError:
            self.damaged.add(branch.key)
            return None
        try:
            return self._verified_move(branch, ours, theirs)
        except DamagedError as error:
            if ours is None or not self._damage_in(branch, ours, None):
                raise self.remote.altered(error.cause) from error
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise self.remote.altered(f"{branch.name} holds a malformed manifest") from error
        self.damaged.add(branch.key)
        return None

    def _is_known(self, branch: Branch, ours: str | None, theirs: str) -> bool:
        """Told without the remote's objects, which were deleted here if forgotten or erased."""
        if ours == theirs:
            return True
        history = list(self.view.commits(ours))
        if any(commit.id == theirs for commit in history):
            return True
        if branch.ref in self.announced or branch.kind not in CONTENT:
            return False
        condemned = forgotten.load(self.view, branch.key).trees
        if not condemned and not self._eraser:
            return False  # a repair has rewritten it, and may have given up what the remote has
        identity = self.remote.ledger.identity(theirs)
        return identity in condemned or any(commit.identity == identity for commit in history)

    def _verified_move(self, branch: Branch, ours: str | None, offered: str) -> Move | None:
        theirs = self._obeying_deletions(branch, ours, offered)
        if theirs is None:
            return None
        if exclusions.keeps_out(self._policy, self.view, branch, theirs):
            if branch.kind == SESSIONS:
                self.declined.add(branch.key)
            if theirs == offered:  # or else it must leave the remote as it is
                self.remote.progress.declined[branch.ref] = offered
            return None
        move = lines.move_for(self.view, branch, ours, theirs, branch.ref in self.announced)
        if move:
            cause = self._damage_in(branch, move.new, ours)
            if cause:
                raise DamagedError(cause)
        return move

    def _obeying_deletions(self, branch: Branch, ours: str | None, tip: str) -> str | None:
        """The machine that sent it may not have heard of them yet."""
        if branch.kind not in CONTENT:
            return tip
        rest = forgotten.remainder(self.view, branch, tip)
        if rest and self._eraser:
            return masking.masked_tip(self.view, branch, rest, self._eraser, ours)
        return rest

    def _damage_in(self, branch: Branch, tip: str, known: str | None) -> str:
        check = BranchCheck(self.view, branch, tip, known, is_side_name=folders.is_side_name)
        return next((damage.cause for damage in check.damage), "")

    def _accept(self, moves: list[Move]) -> list[Branch]:
        """Returns the branches that have changed since they were judged."""
        if not moves:
            return []
        repository = self.repository
        ordered = {move.branch.key for move in moves if move.branch.kind == FORGOTTEN}
        unfinished.begin(repository.home, ordered)
        if any(move.has_twin for move in moves):
            repository.adopt_origin(os.urandom(6).hex())
        with repository.shared():
            self._admit(moves)
            fresh = {move.branch: (None, move.new) for move in moves if move.old is None}
            moved = fresh.keys() - repository.move_all(fresh)
            for move in moves:
                if move.branch not in moved and self._move(move):
                    moved.add(move.branch)
        self.moved += [move for move in moves if move.branch in moved]
        return [move.branch for move in moves if move.branch not in moved]

    def _admit(self, moves: list[Move]) -> None:
        with self.repository.objects.packing(after=_LOOSE_OBJECTS):
            for move in moves:
                for oid, _ in reach.walk(self.view, move.new, {move.old or ""}):
                    self.remote.quarantine.admit(oid)

    def _move(self, move: Move) -> bool:
        repository, branch = self.repository, move.branch
        with repository.writing(branch.key):
            if repository.tip(branch) != move.old:
                return False
            if move.old and move.sets_aside:
                repository.move(self._free_name(move), move.old)
            elif move.old and not self._descends(move.new, move.old):
                rewrite.replace(repository, branch, move.new)
                return True
            repository.move(branch, move.new)
        return True

    def _free_name(self, move: Move) -> Branch:
        if move.has_twin:
            own = self.repository.own(move.branch.kind, move.branch.key)
            if self.repository.tip(own) is None:
                return own
        return move.branch._replace(origin=os.urandom(6).hex())

    def _descends(self, tip: str, ancestor: str) -> bool:
        return any(commit.id == ancestor for commit in self.view.commits(tip))
