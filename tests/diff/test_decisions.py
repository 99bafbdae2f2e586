import pytest

from ccarchive.diff.judge import decisions

PROHIBITIONS = [
    "For this project don’t vendor dependencies",
    "no emoji in commit messages",
    "Stop adding docstrings to private helpers.",
    "本番の設定は触らないで",
    "别动配置文件",
    "설정을 바꾸면 안 됩니다",
]
OTHER_RULES = ["Use pnpm.", "The store is Postgres, not MySQL.", "Just ignore the vendored code."]
NO_RULES = [
    "The integration tests don't pass.",
    "they don't render on my phone",
    "I don't know why.",
    "Never mind.",
    "Shouldn't the cache expire?",
    "ビルドが通らないです",
    "这个页面特别慢",
    "빌드가 안 돼요",
]


@pytest.mark.parametrize("clause", PROHIBITIONS)
def test_prohibitions(clause):
    assert decisions.prohibits(clause)


@pytest.mark.parametrize("clause", OTHER_RULES)
def test_other_rules(clause):
    assert decisions.states_rule(clause) and not decisions.prohibits(clause)


@pytest.mark.parametrize("clause", NO_RULES)
def test_reports_and_questions_are_no_rules(clause):
    assert not decisions.states_rule(clause)
