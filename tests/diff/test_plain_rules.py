"""Wordings that bind from now on, beside look-alikes that only report or pass."""

import pytest

from ccarchive.diff.judge.cues import is_plain_rule


@pytest.mark.parametrize(
    "text",
    [
        "Format the code before each push.",
        "Ask me before you drop a table.",
        "Stay out of the payments folder.",
        "I never want a mock in these tests.",
        "Aucun secret dans le dépôt.",
        "Demande-moi avant de pousser.",
        "Le cache doit rester en mémoire.",
        "Me avise antes de fazer deploy.",
        "O cache deve ficar na memória.",
        "金曜のデプロイは控えてください。",
        "グローバル変数はNGです。",
    ],
)
def test_a_rule(text):
    assert is_plain_rule(text)


@pytest.mark.parametrize(
    "text",
    [
        "We only saw one row.",
        "Pas de problème, relance le build.",
        "Il faut que je teste le build.",
        "Ça doit venir du proxy.",
        "Deve ser o proxy.",
        "Nunca testei o proxy.",
    ],
)
def test_no_rule(text):
    assert not is_plain_rule(text)
