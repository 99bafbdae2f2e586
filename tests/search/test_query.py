"""What a query matches. These run in one process, so that thousands can be tried."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive.base.home import Home
from ccarchive.search import database, tokens
from ccarchive.search.query import Query, search
from ccarchive.sessions import catalog
from ccarchive.views import hits
from tests.support.machine import Machine

TEXTS = {
    "japanese": "本番の設定は変更しないで。APIキーはサーバー側で管理する",
    "chinese": "请不要删除数据库里的旧记录",
    "korean": "데이터베이스를 삭제하지 마세요",
    "thai": "อย่าลบฐานข้อมูลเก่า",
    "camel": "call doFetchUserName() on the HTTPServer",
    "snake": "raise max_retry_count in __init__",
    "path": "see src/app/main.py:42 and C:\\Users\\me\\notes.txt",
    "marks": 'use a->b, x != y, C++ and "NEAR" (or not*) 100%',
    "accents": "Die Straße zum Café, ＦＵＬＬ width, İstanbul 🎉",
    "phrase": "keep the old\n  schema",
    "scattered": "the schema is old, keep it; main py",
}
SYNTAX = [*"\"'*^:(){}+-,.\\%_ \0", "AND", "OR", "NOT", "NEAR(", "text:", "old", "設", "\udcff"]


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("query").resolve())
    session = machine.session()
    for text in TEXTS.values():
        session.user(text)
    machine.run("snapshot")
    home = Home(str(machine.home))
    entries = catalog.load(home)
    return lambda query: search(home, entries, Query(tokens.words(query)), iter, pytest.fail)


@pytest.mark.parametrize(
    ("expected", "queries"),
    [
        (
            "japanese",
            ["設定", "本番", "設", "で", "変更しない", "APIキー", "api", "ｻｰﾊﾞｰ", "管理 本番"],
        ),
        ("chinese", ["删除", "数据库", "录"]),
        ("korean", ["삭제", "데이터베이스", "베이스", "삭제하지 마세요"]),
        ("thai", ["ข้อมูล"]),
        ("camel", ["doFetchUserName", "dofetchusername()", "fetchUser", "UserName", "server"]),
        ("snake", ["max_retry_count", "retry", "retry_co", "__init__", "MAX_RETRY"]),
        ("path", ["src/app/main.py", "main.py:42", "main.p", ".py", "C:\\Users\\me", "/app/"]),
        ("marks", ["a->b", "->", "!=", "C++", '"NEAR"', "not*)", "100%", "(or"]),
        ("accents", ["strasse", "CAFÉ", "cafe\u0301", "full", "İstanbul", "🎉"]),
        ("phrase", ['"old schema"', '"keep the" old']),
        ("phrase scattered", ["old schema", "sche"]),
        ("", ["設変", "削除", "main.go", "a<-b", "old absent"]),
    ],
)
def test_what_is_found(find, expected, queries):
    for query in queries:
        found = find(query)
        assert {hit.text for hit in found} == {TEXTS[name] for name in expected.split()}, query
        for hit in found:
            assert hits.excerpt(hit.text, tokens.words(query))[1], f"{query} is not highlighted"


@settings(max_examples=1000)
@given(st.text() | st.lists(st.sampled_from(SYNTAX) | st.characters()).map("".join))
def test_no_query_is_an_error_or_finds_what_it_does_not_say(find, query):
    words = tokens.words(query)
    for hit in find(query) if words else []:
        assert all(p in tokens.fold(hit.text) for word in words for p in tokens.fold(word).split())
        assert len(list(hits.listing(hit, words, str, "title", 80))) >= 3


def test_any_run_of_whole_words_finds_its_message(find):
    for text in TEXTS.values():
        words = text.split()
        for start in range(len(words)):
            query = " ".join(words[start : start + 3])
            assert text in [hit.text for hit in find(query)], query


@settings(max_examples=1000)
@given(st.text("abIN01_./->'é設定ｶﾞ́ ", min_size=1), st.data())
def test_the_tokens_never_hide_a_word_that_a_text_has(text, data):
    wanted = [data.draw(st.sampled_from(text.split() or ["-"]))]
    with closing(database.in_memory()) as index:
        index.execute("INSERT INTO tokens (rowid, text) VALUES (1, ?)", [tokens.indexable(text)])
        if expression := tokens.expression(wanted):
            select = "SELECT rowid FROM tokens WHERE tokens MATCH ?"
            assert index.execute(select, [expression]).fetchall() == [(1,)]
