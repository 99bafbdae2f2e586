"""What a query matches. These run in one process, so that thousands can be tried."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ccarchive import Archive
from ccarchive.search import database, tokens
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
    "acronyms": "set baseURL, then parseJSON on getHTTPResponse for the userIDs",
    "coloured": "\x1b[31mFAIL\x1b[0m connect \x1b[1mECONN\x1b[0mREFUSED",
    "dotless": "Isparta ve ılık",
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
    archive = Archive.open(machine.home)
    return lambda query: archive.search(query, warn=pytest.fail)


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
        ("acronyms", ["URL", "json", "HTTPResponse", "response", "IDs", "getHTTP", "HTTP json"]),
        ("coloured", ["FAIL", "econnrefused", '"fail connect"']),
        ("accents", ["istanbul", "ISTANBUL", "i\u0307stanbul"]),
        ("dotless", ["ısparta", "İSPARTA", "ILIK"]),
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
        assert len(hits.Listing(words, str, 80).in_order([hit], {})) >= 3


def test_any_run_of_whole_words_finds_its_message(find):
    for text in TEXTS.values():
        words = text.split()
        for start in range(len(words)):
            query = " ".join(words[start : start + 3])
            assert text in [hit.text for hit in find(query)], query


@settings(max_examples=1000)
@given(st.text("abINURsİı01_./->'é設定ｶﾞ́ ", min_size=1), st.data())
def test_the_tokens_never_hide_a_word_that_a_text_has(text, data):
    wanted = [data.draw(st.sampled_from(text.split() or ["-"]))]
    with closing(database.in_memory()) as index:
        table = database.open_volume(index, 0)
        index.execute(f"INSERT INTO {table} (rowid, text) VALUES (1, ?)", [tokens.indexable(text)])
        if expression := tokens.expression(wanted):
            assert index.execute(database.matching(0), {"expression": expression}).fetchall() == [
                (1,)
            ]
