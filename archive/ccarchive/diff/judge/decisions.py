"""The former home of the question helpers."""

from ccarchive.diff.judge.questions import is_settled, question, questions_in

__all__ = ["is_settled", "question", "questions_in"]
