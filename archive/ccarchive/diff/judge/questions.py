"""Claude's questions to the user, and what a short reply answered."""

from ccarchive.diff.judge.decisions import is_settled, question, questions_in

__all__ = ["is_settled", "question", "questions_in"]
