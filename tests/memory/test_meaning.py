"""What counts as the same, as an update and as an answer, on sentences that the coding suite does not have."""

import pytest

pytestmark = pytest.mark.slow


def said_in_turn(bank, *texts, **common):
    memories = [{"text": text, "said_at": f"2024-0{n}-01", **common} for n, text in enumerate(texts, 1)]
    return bank.remember_many(memories=memories).results


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("Noor maintains the search index.", "The search index is maintained by Noor."),
        ("Fixtures are kept in Git.", "Remember that fixtures are always stored in Git."),
        ("A release needs three signatures.", "Releases require 3 signatures."),
        ("Never rebase a shared branch.", "Don't rebase a shared branch."),
        ("설정에는 YAML을 쓴다.", "설정에는 항상 YAML을 사용합니다."),
        ("당직은 세 명이 한다.", "당직은 3명이 합니다."),
    ],
)
def test_another_voice_or_a_plain_synonym_is_a_paraphrase(bank, first, again):
    assert said_in_turn(bank, first, again)[1].outcome == "duplicate"


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ("Noor mentors Ivan.", "Noor is mentored by Ivan."),
        ("Guests must sign the form.", "Guests may sign the form."),
        ("Images stay under 2 MB.", "Images stay over 2 MB."),
        ("Mail is forwarded from Oslo to Lima.", "Mail is forwarded to Oslo from Lima."),
        ("The client is written in F.", "The client is written in F#."),
        ("Assert that left != right.", "Assert that left = right."),
        ("Shift with >> here.", "Shift with >>> here."),
        ("Write i++ in loops.", "Write ++i in loops."),
        ("Default to [] there.", "Default to {} there."),
        ("Name the hook _load.", "Name the hook __load."),
        ("Call curl with -v.", "Call curl with -V."),
        ("Use tabs, do not use spaces.", "Do not use tabs, use spaces."),
        ("He approves refunds.", "She approves refunds."),
        ("The office is in Oslo.", "The office was in Oslo."),
        ("Editors publish drafts, pages and menus on the site.", "Editors publish drafts and pages on the site."),
        ("Sign, then upload.", "Upload, then sign."),
        ("Pay by Monday.", "Pay on Monday."),
        ("The probe runs for 5 seconds.", "The probe runs every 5 seconds."),
        ("Call the folder asset.", "Call the folder assets."),
        ("서명하고 업로드한다.", "업로드하고 서명한다."),
        ("영희도 참석한다.", "영희가 참석한다."),
        ("당직은 두 명이 한다.", "당직은 세 명이 한다."),
        ("새 서버에 배포한다.", "다른 서버에 배포한다."),
        ("팀장은 휴가를 승인한다.", "팀장만 휴가를 승인한다."),
        ("검색 서버가 인증 서버를 감시한다.", "검색 서버를 인증 서버가 감시한다."),
        ("접수는 5월부터 받는다.", "접수는 5월까지 받는다."),
    ],
)
def test_a_small_word_that_changes_the_fact_is_never_swallowed(bank, first, other):
    assert said_in_turn(bank, first, other)[1].outcome == "added"


@pytest.mark.parametrize(
    ("question", "texts"),
    [
        ("How long do tokens last?", ["Tokens last 15 minutes.", "After the audit, tokens expire in one hour."]),
        ("Which Ruby version?", ["Ruby 3.1 is our version.", "Bumped Ruby to 3.2.", "We are all on Ruby 3.3 today."]),
        ("What bundles the assets?", ["Assets are bundled by Webpack.", "Replaced Webpack with Vite."]),
        ("Who is the treasurer?", ["The treasurer is Noor.", "The job of treasurer went to Ivan."]),
        ("Where is the blog hosted?", ["The blog is hosted on Ghost.", "We moved the blog to Hugo Cloud."]),
        ("샤드는 몇 개야?", ["샤드는 4개다.", "부하 때문에 샤드를 16으로 늘렸다."]),
        ("회계는 누가 해?", ["회계는 민수가 한다.", "민수가 퇴사해서 회계는 영희가 본다."]),
        ("회식은 무슨 요일이야?", ["회식은 금요일에 한다.", "다들 바빠서 회식을 수요일로 당겼다."]),
        ("메신저는 뭐 써?", ["메신저는 Slack이다.", "Slack 대신 Teams를 도입했다."]),
    ],
)
def test_an_update_in_other_words_comes_first_and_flags_what_it_ends(bank, question, texts):
    said_in_turn(bank, *texts)
    newest, *older = bank.recall(query=question).results
    assert (newest.text, newest.stale) == (texts[-1], None)
    assert {found.text for found in older if found.stale} == set(texts[:-1])


@pytest.mark.parametrize(
    ("question", "answer", "later"),
    [
        ("How many threads has the mail queue?", "The mail queue has 4 threads.", "The print queue now has 9 threads."),
        ("Who maintains the wiki?", "Noor maintains the wiki.", "The wiki is now served by Caddy."),
        ("How many desks has floor 3?", "Floor 3 has 20 desks.", "Floor 4 has 35 desks."),
        ("What bundles the assets?", "Assets are bundled by Webpack.", "Replaced Gulp with Webpack."),
        ("민수는 어떤 노트북을 써?", "민수는 노트북으로 Dell을 쓴다.", "영희는 노트북을 Asus로 바꿨다."),
    ],
)
def test_a_later_memory_about_something_else_is_no_update(bank, question, answer, later):
    said_in_turn(bank, answer, later)
    first = bank.recall(query=question).results[0]
    assert (first.text, first.stale) == (answer, None)


def test_what_was_true_before_an_update_is_not_displaced_by_it(bank):
    for text, start in (
        ("Assets are bundled by Webpack.", "2023-01-01"),
        ("Replaced Webpack with Vite.", "2024-01-01"),
    ):
        bank.remember(text=text, valid_from=start)
    assert bank.texts("What bundles the assets?", true_at="2023-06-01") == ["Assets are bundled by Webpack."]


@pytest.mark.parametrize(
    ("text", "answered", "unanswered"),
    [
        ("Noor maintains the search service.", "Who looks after search?", "Who maintains the payroll service?"),
        ("The Stripe sandbox drops refunds.", "Anything to know about Stripe?", "Does Adyen drop sandbox refunds?"),
        ("Tags start with v.", "What's the usual naming convention for tags?", "What is the tag retention period?"),
        ("검색 서버는 민수가 관리한다.", "검색 쪽은 누구한테 물어봐?", "인증 서버는 누가 관리해?"),
    ],
)
def test_it_abstains_on_another_subject_but_not_for_a_questions_framing(bank, text, answered, unanswered):
    said_in_turn(bank, text)
    assert (bank.texts(answered), bank.texts(unanswered)) == ([text], [])


def test_talk_need_not_name_its_subject_as_a_statement_must(new_bank):
    for kind, is_answer in (("event", True), ("fact", False)):
        said_in_turn(bank := new_bank(), "Finished the pottery class on the harbour front.", kind=kind)
        assert bool(bank.texts("Did Zelda finish the pottery class on the harbour front?")) == is_answer
