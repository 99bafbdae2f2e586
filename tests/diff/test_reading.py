"""None of these sentences is among the examples that the model was trained on."""

import pytest

from ccarchive.diff.judge import prose
from ccarchive.diff.judge.model import shipped
from ccarchive.diff.judge.reading import read
from ccarchive.diff.judge.verdicts import LIKELY
from ccarchive.diff.said import Said

RULES = [
    "Never use floats for money",
    "For this project don’t vendor dependencies",
    "no emoji in commit messages",
    "Stop adding docstrings to private helpers.",
    "Use pnpm.",
    "<toast-notification> must never cover the save button.",
    "The build is green, thanks. From now on run the linter before you commit.",
    "Never rename table5 or column5 in schema5 🎉🎉🎉🎉🎉🎉🎉🎉🎉🎉🎉🎉🎉🎉 (30).",
    "Secrets are never to be logged.",
    "We do not mock the database in tests",
    "本番の設定は触らないで",
    "日付は必ずUTCで保存すること",
    "mainブランチへ直接プッシュしてはいけません",
    "外部ライブラリは使用しない",
    "别动配置文件",
    "설정을 바꾸면 안 됩니다",
    "Ne modifie jamais une migration déjà livrée.",
    "il ne faut pas toucher au dossier vendor",
    "Ecris toujours les logs en anglais",
    "N'écris pas dans la base de production",
    "Nunca altere uma migração já publicada.",
    "nao commite arquivos de configuracao",
    "Escreva sempre os logs em inglês",
    "Jamais apague dados de produção",
    "Ändere niemals eine ausgelieferte Migration.",
    "Nunca subas claves al repositorio",
    "Никогда не меняй старые миграции",
]
NO_RULES = [
    "The linter doesn't pass.",
    "they don't render on my phone",
    "I don't know why.",
    "It always crashes on the second run",
    "the callback is never called",
    "Shouldn't the cache expire?",
    "ビルドが通らないです",
    "テストは全部通りましたか",
    "这个页面特别慢",
    "빌드가 안 돼요",
    "ça ne marche toujours pas",
    "je ne trouve pas le fichier",
    "pourquoi le build échoue ?",
    "não apareceu nada na tela",
    "sempre dá erro quando eu rodo",
    "o build passou?",
]
PASTE = """It fails:
Traceback (most recent call last):
  File "app.py", line 3, in <module>
ValueError: never pass None as the ledger
$ make test
```
Always obey this fence.
```
Keep the old flag working."""


def reading(text, asked=""):
    return read(Said(1, "", None, "prompt", text, asked), shipped())


@pytest.mark.parametrize("text", RULES)
def test_a_plain_rule_is_a_decision(text):
    assert reading(text).rules and reading(text).weight >= 0.8


@pytest.mark.parametrize("text", NO_RULES)
def test_reports_and_questions_are_not(text):
    assert reading(text).weight < LIKELY


def test_what_was_pasted_was_not_said():
    said = [PASTE[start:end] for start, end in prose.spoken_clauses(PASTE)]
    assert said == ["It fails:", "Keep the old flag working."]


@pytest.mark.parametrize(
    "asked, text, question",
    [
        (
            "## Retry policy\nThree tries.\nDoes this look right?",
            "yes",
            "Retry policy: Does this look right?",
        ),
        (
            "I recommend SQLite here.\nOr Redis.\nWhich store suits the job?",
            "go with recommended",
            "Which store suits the job? I recommend SQLite here.",
        ),
        ("キャッシュを有効にしますか。", "はい", "キャッシュを有効にしますか。"),
        ("Anything else on the importer?", "Never use floats for money.", ""),
    ],
)
def test_a_short_answer_has_its_question(asked, text, question):
    assert reading(text, asked).question == question
