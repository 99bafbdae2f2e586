"""Invented cases, in English, Japanese, Chinese, Korean, French and Portuguese."""

import pytest

ENGLISH = "The user is building a tool that imports invoices. The parser and its tests are done."
BACKGROUND = {
    "en": ENGLISH,
    "ja": "ユーザーは請求書を取り込むツールを作っている。パーサーとテストは完成した。",
    "zh": "用户正在开发导入发票的工具。解析器和测试已经完成。",
    "fr": "Le projet est un outil qui importe des factures. Le parseur et les tests sont finis.",
    "pt": "O projeto é uma ferramenta para importar faturas. O parser e os testes estão prontos.",
    "ko": "사용자는 청구서를 가져오는 도구를 만들고 있다. 파서와 테스트는 끝났다.",
}
# A prohibition, its paraphrase, and a sentence on the same subject that lacks the prohibition.
RULES = {
    "fr": (
        "N'envoie jamais les adresses des clients au service de statistiques.",
        "Contrainte : ne pas transmettre l'adresse d'un client au service de statistiques.",
        "Les adresses des clients sont envoyées au service de statistiques.",
    ),
    "pt": (
        "Não envie os endereços dos clientes para o serviço de métricas.",
        "Restrição: nunca mandar endereço de cliente ao serviço de métricas.",
        "Os endereços dos clientes vão para o serviço de métricas.",
    ),
    "en": (
        "Don't send customer addresses to the analytics service.",
        "Constraint: addresses of customers must not be sent to analytics.",
        "Customer addresses are sent to the analytics service.",
    ),
    "ja": (
        "顧客の住所を分析サービスに送らないでください。",
        "制約：顧客の住所は分析サービスへの送信を禁止。",
        "顧客の住所を分析サービスに送る処理を追加した。",
    ),
    "zh": (
        "不要把客户地址发送到分析服务。",
        "约束：禁止向分析服务发送客户地址。",
        "已把客户地址发送到分析服务。",
    ),
    "ko": (
        "고객 주소를 분석 서비스에 보내지 마세요.",
        "제약: 고객 주소는 분석 서비스로 전송 금지.",
        "고객 주소를 분석 서비스에 보내는 기능을 추가했다.",
    ),
}
HALVES = {
    "fr": (
        "Ajoute un bouton d'export à la page des rapports. ",
        "Je préfère les dates en heure locale.",
    ),
    "pt": (
        "Adicione um botão de exportar na tela de relatórios. ",
        "Prefiro as datas no fuso local.",
    ),
    "en": ("Add an export button to the report page. ", "Dates should stay in local time."),
    "ja": ("レポート画面に出力ボタンを追加して。", "日付は現地時間のままにしてほしい。"),
    "zh": ("在报表页面添加导出按钮。", "日期应该保持当地时间。"),
    "ko": ("보고서 화면에 내보내기 버튼을 추가해 주세요. ", "날짜는 현지 시간이어야 합니다."),
}
# The offer, the choice, and a summary of what was chosen.
CHOICES = {
    "fr": (
        "A. Stocker les miniatures sur disque\nB. Les générer à la demande\nQue préfères-tu ?",
        "on part sur A",
        "Les miniatures sont stockées sur disque.",
    ),
    "pt": (
        "A. Guardar as miniaturas em disco\nB. Gerar sob demanda\nQual você prefere?",
        "vamos de A",
        "Decidiu-se guardar as miniaturas em disco.",
    ),
    "en": (
        "A. Cache thumbnails on disk\nB. Render them on demand\nWhich do you prefer?",
        "go with A",
        "Thumbnails are cached on disk.",
    ),
    "ja": (
        "A. サムネイルをディスクに保存\nB. 毎回生成\nどちらにしますか？",
        "Aでお願いします",
        "サムネイルはディスクに保存する。",
    ),
    "zh": ("A. 把缩略图缓存到磁盘\nB. 每次生成\n选哪个？", "就用A吧", "缩略图缓存到磁盘。"),
    "ko": (
        "A. 썸네일을 디스크에 저장\nB. 매번 생성\n어느 쪽으로 할까요?",
        "A로 해 주세요",
        "썸네일은 디스크에 저장한다.",
    ),
}
REVERSALS = {
    "fr": (
        "Utilise toujours des tabulations pour l'indentation.",
        "Finalement, utilise des espaces pour l'indentation.",
    ),
    "pt": ("Sempre use tabulações na indentação.", "Na verdade, use espaços na indentação."),
    "en": ("Always use tabs for indentation.", "Actually, use spaces for indentation instead."),
    "ja": ("インデントは必ずタブにして。", "やっぱりインデントはスペースにして。"),
    "zh": ("代码缩进必须用制表符。", "算了，代码缩进改成空格。"),
    "ko": ("들여쓰기는 항상 탭으로 해 주세요.", "들여쓰기는 탭 대신 공백으로 해 주세요."),
}
languages = pytest.mark.parametrize("language", BACKGROUND)


def decisions(diff):
    return [item["text"] for item in diff["lost"] if item["decision"]]


@languages
def test_dropped_prohibition(compacted, language):
    rule, _, _ = RULES[language]
    assert decisions(compacted([rule], BACKGROUND[language])) == [rule]


@languages
def test_paraphrase_is_no_loss(compacted, language):
    rule, paraphrase, _ = RULES[language]
    diff = compacted([rule], f"{BACKGROUND[language]}\n{paraphrase}")
    assert (diff["lost"], diff["cannot_tell"]) == ([], [])


@languages
def test_the_same_words_without_the_prohibition(compacted, language):
    rule, _, opposite = RULES[language]
    assert decisions(compacted([rule], f"{BACKGROUND[language]}\n{opposite}")) == [rule]


@languages
def test_half_quoted_prompt(compacted, language):
    quoted, dropped = HALVES[language]
    [lost] = compacted([quoted + dropped], f'{BACKGROUND[language]}\n- "{quoted}"')["lost"]
    assert (lost["text"], lost["missing"], lost["decision"]) == (quoted + dropped, [dropped], True)


@languages
def test_a_choice_comes_with_its_question(compacted, language):
    offer, choice, _ = CHOICES[language]
    option, _, question = offer.split("\n")
    [lost] = compacted([choice], BACKGROUND[language], offer)["lost"]
    assert (lost["text"], lost["decision"]) == (choice, True)
    assert lost["question"] == f"{question} {option}"


@languages
def test_a_choice_is_conveyed_by_what_it_stood_for(compacted, language):
    offer, choice, outcome = CHOICES[language]
    assert compacted([choice], f"{BACKGROUND[language]}\n{outcome}", offer)["lost"] == []


def test_the_option_is_its_description_not_a_later_mention(compacted):
    offer = "**Option A: Poll hourly**\n**Option B: Push**\nWhich one?\nOption A is simpler."
    [lost] = compacted(["A"], ENGLISH, offer)["lost"]
    assert lost["question"] == "Which one? Option A: Poll hourly"


@languages
def test_a_reversed_request_is_no_longer_a_decision(compacted, language):
    first, second = REVERSALS[language]
    assert decisions(compacted([first], BACKGROUND[language])) == [first]
    assert decisions(compacted([first, second], BACKGROUND[language])) == [second]


@pytest.mark.parametrize("language", ["ja", "zh", "ko", "fr", "pt"])
def test_cannot_tell_across_languages(compacted, language):
    rule, _, _ = RULES[language]
    diff = compacted([rule], ENGLISH)
    assert (diff["lost"], [item["text"] for item in diff["cannot_tell"]]) == ([], [rule])


def test_cannot_tell_is_on_the_first_screen(machine):
    session = machine.session()
    session.turn(RULES["ja"][0])
    session.compact(ENGLISH)
    screen = machine.out("diff", session.path)
    assert "Cannot tell whether 1 thing" in screen
    assert screen.index("in another language (1)") < screen.index(RULES["ja"][0])


def test_names_can_be_compared_across_languages(compacted):
    rule = "legacy_rates.csv は変更しないでください。"
    assert decisions(compacted([rule], ENGLISH)) == [rule]
    assert compacted([rule], f"{ENGLISH}\nDo not modify legacy_rates.csv.")["lost"] == []


def test_a_rule_with_another_figure_is_lost(compacted):
    rule = "Uploads must time out after 30 seconds."
    assert decisions(compacted([rule], "Uploads must time out after 90 seconds.")) == [rule]


def test_words_scattered_over_a_summary_convey_nothing(compacted):
    rule = "Always sort exported ledger rows by posting date."
    scattered = (
        "Fixed the sort icon.\nExported a logo.\nRead ledger.py.\nCounted rows.\nSet a date."
    )
    assert decisions(compacted([rule], scattered)) == [rule]


def test_decisions_come_first(compacted):
    diff = compacted(["What time is the standup?", RULES["en"][0]], ENGLISH)
    assert [(item["line"], item["decision"]) for item in diff["lost"]] == [(3, True), (1, False)]


def test_says_at_which_compaction_each_went(machine):
    session = machine.session()
    early, late = RULES["en"][0], REVERSALS["en"][0]
    session.turn(early)
    session.turn(late)
    for summary in (late, late, ENGLISH):
        session.compact(summary)
        session.reply("Going on.")
    lost = machine.json("diff", session.path)["lost"]
    assert {item["text"]: item["compaction"] for item in lost} == {early: 1, late: 3}
    assert "went at compaction 1" in machine.out("diff", session.path, "--full")
