"""What a user's prompt is about, and whether it asks for something to be remembered."""

import re
import unicodedata
from functools import cache

from . import analyzer
from .frame import TAG

# Characters at each end of a prompt. A request stands before or after what was pasted with it.
_READ, _SEARCHED, _TYPED = 200_000, 10_000, 500

# What hosts add to a prompt. Gemini CLI puts the start hook's own text there.
_ADDED = re.compile(
    rf"<({TAG}|hook_context|system-reminder|ide_\w+|task-notification)\b.*?(?:</\1>|\Z)", re.DOTALL
)
_COMMAND = re.compile(r"\A/[\w:-]+(?=\s|\Z)")

# Words that steer a conversation and name no subject. Old turns are full of them, and would match.
_SMALL_TALK = """
    ok okay k yes yeah yep yup no nope nah sure fine right alright correct exactly agreed
    thanks thank thx ty please pls sorry hi hello hey bye morning lol haha hm hmm oh ah um wow oops
    good great nice cool perfect awesome excellent lgtm done work worked sound look seem sense
    go ahead continue proceed carry keep going next again retry try resume finish stop wait hold
    sec second moment minute never mind nevermind let do make get got see know think use try
    one first last both option way thing step rest now still just really much well all anyway
    mean meant explain elaborate understand understood
    응 어 네 넵 예 그래 그래요 아니 아니야 아니요 아뇨 맞아 맞아요 맞습니다 오케이 알겠어 알겠어요
    알겠습니다 알았어 좋아 좋아요 좋네 좋네요 좋다 좋습니다 괜찮아 괜찮아요 고마워 고마워요
    고맙습니다 감사 감사해요 감사합니다 땡큐 수고 수고했어 잘했어 미안 안녕 안녕하세요 음 흠 아 오
    와 완벽해 계속 계속해 계속해줘 진행 진행해 진행해줘 진행하자 이어서 다음 다시 한번 그렇게
    이렇게 그대로 그거 이거 그걸로 이걸로 그럼 일단 이제 좀 잘 해 해줘 해봐 하자 해주세요 부탁
    부탁해 가자 잠깐 잠깐만 잠시만 기다려 멈춰 그만 됐어 됐다 된다 되네 돼
"""
_NO_WORD = re.compile(r"\d{1,2}|[a-z]|[\u1100-\u11ff\u3131-\u318e]+")  # "2", "b", "ㅋㅋ"

_SAVE = re.compile(
    r"""
      (?: ^\W{0,3} | [.!?,;:]\s+ | \b(?:please|and|also|(?:can|could|will|would)\ you)\s+ )
      (?: remember (?!\ (?:when|what|how|why|where|which|who|if|whether|me)\b) \b
        | memori[sz]e\b | (?:don['’]?t|do\ not|never)\ forget\b | (?:keep|bear)\ in\ mind\b
        | (?:make\ a|take)\ note\b )
    | \b(?: from\ now\ on | for\ future\ reference | for\ next\ time )\b
    | \b(?:save|add|store|commit)\ (?:this|that|it)\ (?:to|in)\ (?:your\ )?memory\b
    | (?:기억|메모|명심)\ ?(?: 해(?![서도야]|\ ?(?:보|봤|내|낸|\?)) | 하세요(?!\?) | 하자 | 하도록 )
    | 잊지\ ?(?:마|말) | 까먹지\ ?(?:마|말) | 외워\ ?[둬두줘] | 앞으로는 | 다음부터는? | 이제부터는?
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_QUESTION = re.compile(r"[?？]\s*\Z|(?:뭐|였지|더라|나요|까요?|인가요?)\W*\Z")


def request(prompt: str) -> str:
    """The user's own words, or the two ends of them."""
    text = _COMMAND.sub("", _ADDED.sub("", _ends(prompt, _READ)).strip()).strip()
    return unicodedata.normalize("NFC", _ends(text, _SEARCHED))


def subject(text: str) -> set[str]:
    """The terms that say what `text` is about. "ok, go on" has none."""
    # The analyzer keeps stop words where a text has no others, so give it one.
    terms = set(analyzer.terms(f"{text} ok")) - _small_talk()
    return {term for term in terms if not _NO_WORD.fullmatch(term)}


def asks_to_save(text: str) -> bool:
    return bool(_SAVE.search(_ends(text, _TYPED)))


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text[-200:]))


def _ends(text: str, length: int) -> str:
    return text if len(text) <= 2 * length else f"{text[:length]} … {text[-length:]}"


@cache
def _small_talk() -> frozenset[str]:
    return frozenset(analyzer.terms(_SMALL_TALK))
