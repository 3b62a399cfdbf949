"""`offload`, with an LLM and without."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import wakeline
from tests.servers.process import wait_until

pytestmark = pytest.mark.slow


def talk(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


ENGLISH = talk(
    "Hi there! Good morning.",
    "Hello! How can I help you today?",
    "The billing export has been failing since Monday. Could you take a look?",
    "Sure, happy to help. Let me take a look. The export fails because invoice INV-2041 has no currency. "
    "Let me know if there is anything else.",
    "Thanks a lot! We decided to default missing currencies to KRW.",
    "Sounds good. I will do that. Let me know if there is anything else I can help with.",
    "Great, thanks. The deadline for the fix is 14 March.",
    "You're welcome! Glad I could help. Let me know if there is anything else.",
)
KOREAN = talk(
    "안녕하세요. 오늘도 잘 부탁드려요.",
    "안녕하세요! 무엇을 도와드릴까요? 궁금한 점이 있으면 언제든지 말씀해 주세요.",
    "월요일부터 정산 배치가 실패하고 있어요. 한번 봐 주시겠어요?",
    "네, 알겠습니다. 확인해 보겠습니다. 원인은 청구서 INV-2041에 통화가 없기 때문입니다. "
    "궁금한 점이 있으면 언제든지 말씀해 주세요.",
    "감사합니다. 통화가 없으면 원화로 처리하기로 했어요.",
    "네, 좋습니다. 그렇게 하겠습니다. 더 궁금한 점이 있으면 언제든지 말씀해 주세요.",
    "정말 고마워요. 수정 마감은 3월 14일입니다.",
    "감사합니다. 수고하셨습니다. 궁금한 점이 있으면 언제든지 말씀해 주세요.",
)


@pytest.mark.parametrize(
    ("messages", "size", "kept", "chatter", "query"),
    [
        (ENGLISH, 260, ["INV-2041", "user: We decided to default", "14 March"], "Let me know", "missing currencies"),
        (KOREAN, 200, ["INV-2041", "원화로 처리하기로", "3월 14일"], "언제든지", "수정 마감 언제"),
    ],
)
def test_without_an_llm_the_substance_is_kept_in_order(without_llm, bank, messages, size, kept, chatter, query):
    reply = without_llm.offload(bank=bank.name, conversation="c1", messages=messages, size=size, start=11)
    memory = reply.memory
    assert (reply.method, reply.hints) == ("extractive", [])
    assert (memory.said_by, memory.conversation, memory.message) == ("summary", "c1", "11..18")
    assert len(memory.text) <= size
    assert sorted(kept, key=memory.text.index) == kept
    assert chatter not in memory.text
    assert bank.texts(query) == [memory.text]


@pytest.mark.parametrize("text", ["x" * 5000, "word " * 2000, "가나다" * 900, "!!! ... " * 300, "ok\n" * 500])
def test_any_text_fits_the_size(bank, text):
    messages = [{"role": "user", "name": "n" * 200, "content": text}]
    assert 0 < len(bank.offload(conversation="c", messages=messages, size=200, llm=False).memory.text) <= 200


def test_a_chat_apis_messages_are_taken_as_they_are(bank):
    messages = [
        {"id": "m1", "role": "user", "content": [{"type": "text", "text": "Deploy it."}, {"type": "image_url"}]},
        {"role": "assistant", "tool_calls": [{"id": "t"}], "refusal": None},
        {"id": 9, "role": "tool", "name": "deploy", "tool_call_id": "t", "content": "Done.", "said_at": "2024-05-01"},
    ]
    memory = bank.offload(conversation="c", messages=messages, llm=False).memory
    assert (memory.text, memory.message) == ("user: Deploy it.", "m1..9")
    assert memory.said_at.startswith("2024-05-01")


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        ({"text": "Hello"}, "needs `content`"),
        ({"content": " "}, "no text"),
        ({"content": "a", "said_at": "?"}, "said_at"),
    ],
)
def test_messages_that_cannot_be_read_are_refused(bank, message, fault):
    with pytest.raises(wakeline.UsageError, match=fault):
        bank.offload(conversation="c", messages=[{"role": "user", **message}])


def test_a_retry_adds_nothing_and_does_not_undo_forget(bank, llm):
    llm.says("Missing currencies become KRW.", "Worded otherwise.")
    first, again = (bank.offload(conversation="c", messages=ENGLISH) for _ in range(2))
    assert (first.outcome, first.method, first.memory.text) == ("added", "llm", "Missing currencies become KRW.")
    assert (again.outcome, again.memory, again.position, len(llm.requests)) == ("unchanged", first.memory, None, 1)
    bank.forget(name=first.memory.name)
    assert bank.offload(conversation="c", messages=ENGLISH).memory.status == "retracted"
    assert bank.offload(conversation="c", messages=KOREAN).outcome == "added"


@pytest.mark.parametrize("failure", [503, "<think>cut off", "\u200b"])
def test_a_failing_llm_leaves_an_extractive_summary_and_a_hint(bank, llm, failure):
    llm.says(failure)
    reply = bank.offload(conversation="c", messages=ENGLISH)
    assert reply.method == "extractive"
    assert "INV-2041" in reply.memory.text
    assert "the LLM failed" in reply.hints[0]


def test_what_the_llm_reads_and_writes_is_kept_to_size(bank, llm):
    llm.says(" ".join(f"Invoice {number} was paid." for number in range(100)))
    reply = bank.offload(conversation="c", messages=ENGLISH * 40, size=200)
    assert len(llm.requests[0]["messages"][1]["content"]) <= 6000
    assert reply.memory.text.startswith("Invoice")
    assert (len(reply.memory.text) <= 200, len(reply.hints)) == (True, 2)


def test_the_bank_is_free_while_the_llm_works_and_two_calls_store_one_summary(bank, llm):
    with ThreadPoolExecutor() as pool, llm.stalling(then="A summary."):
        both = [pool.submit(bank.offload, conversation="c", messages=ENGLISH) for _ in range(2)]
        wait_until(lambda: len(llm.requests) == 2, "both calls to reach the LLM")
        assert bank.remember(text="The bank is free.").outcome == "added"
    assert sorted(each.result().outcome for each in both) == ["added", "unchanged"]
