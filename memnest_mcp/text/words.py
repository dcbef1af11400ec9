"""The words of a text that could name its subject, as a person would write them. Pure.

The analyzer's stems and Hangul bigrams are good for matching and unreadable, so these are found
apart: English words and pairs of words, and Korean nouns without their particles.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .lexicon import KOREAN_ENDINGS, KOREAN_PARTICLES
from .vocabulary import GENERAL_ENGLISH, GENERAL_KOREAN, NOT_ADVERBS, NOUN_LEADS, SINGULAR_LEADS

_LONGEST = 30
_TOKEN = re.compile(
    r"https?://\S+|\[REDACTED[^\]\n]*\]|[가-힣]+"
    r"|[^\W_가-힣]+(?:[-_.'’][^\W_가-힣]+)*(?:\+\+|#(?!\w))?"
)
_NAME = re.compile(r"[^\W\d_](?:[^\W\d]|[-.+#])*\d{0,4}[a-z]?")
_CONTRACTION = re.compile(r"['’](?:t|d|m|ll|re|ve)$")
_PARTICIPLE = re.compile(r"[a-z-]{3,}(?<!e)ed")
_ADJECTIVE = re.compile(r"[a-z-]{3,}(?:ous|ful|less|ible)")
_ENDS_IN_S = re.compile(r"[a-z-]+[^\Wsui]s")
_AFTER_PLURAL = re.compile(r"[^ ]|$| (?:are|were|have|of|for|and|or|that|which|I|we|you)\b")


def _suffix(suffixes: set[str] | frozenset[str]) -> re.Pattern[str]:
    return re.compile(f"(?<=..)(?:{'|'.join(sorted(suffixes))})$")


_ALSO_END_NOUNS = set("이가도만로와과의나랑")  # 재시도, 고양이, 매크로
_ALSO_END_VERBS = set("는은을도만로나가와")  # 바꾸는, 지워도
_PARTICLE = _suffix(KOREAN_PARTICLES | {"엔", "이라는", "라는", "이란", "끼리", "에선", "용으로"})
_LIGHT_VERB = _suffix(KOREAN_ENDINGS - {"라서", "하나"})
_LIGHT_VERB_STEM = re.compile(
    r"(?<=..)(?:[하해했되돼됐]|[할될한된][가-힣]|시[키켜켰]|[합됩입]니).*"
)
_VERB_ENDING = re.compile(
    r"(?:[다요죠까네냐는은을를던든며면서고게어아여야워줘봐져려니데음함됨에른런운린친인간온난긴길힌닌둔"
    r"할될볼줄릴칠낼쓸갈올둘꿀킬울킨꾼낸쓴깐뜬짐림힘냄침줌꿈뀜춤켜쳐꿔춰둬써러라]|(?<![이미시키])지|[으느]로|도록|[어아여해라져려]도)$"
)
_VERB_STEM = re.compile(r"[리기이우꾸누르주내치보오가나히키추두쓰으]$")
_VERB_INSIDE = re.compile(
    r"[았었였했됐렸졌겼쳤켰꿨뒀봤줬왔갔났냈썼겠있없않싶같많좋넣받붙맞찍찾깨]|^해[주줘]"
    r"|[는때것]|[좀째뿐듯]$|.[은던한할된될인린릴][거건걸게수]$"  # People leave out spaces: 돌릴때.
)


class Mention(NamedTuple):
    key: str  # The same for "Deploy" and "deploys", or for 배포를 and 배포는.
    start: int
    end: int
    noun: bool  # The grammar around it shows that it is a noun.
    doubtful: bool = False  # It is a word only if it is a noun somewhere else.


def mentions(text: str) -> Iterator[Mention]:
    """Every word that could name a subject, and every pair of them that stands together."""
    last: Mention | None = None
    phrase_end = -2  # Where the noun phrase that is under way has got to.
    singular = False  # Whether that phrase began with "a" or its like.
    capitals = 0  # How many words in a row have begun with one.
    tokens = list(_TOKEN.finditer(text))
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        word, (start, end) = token[0], token.span()
        capitals = capitals + 1 if word[0].isupper() else 0
        runs_on = False
        if "가" <= word[0] <= "힣":
            # Hangul that clings to a number or a Latin word is a counter or a particle.
            readings = () if start and not _is_gap(text[start - 1]) else _korean(word)
            found = [Mention(key, start, start + len(key), *marks) for key, *marks in readings]
        elif english := _english(word):
            in_phrase = start == phrase_end + 1
            runs_on = bool(following and _continues(text, end, following, in_phrase and singular))
            named = not word[1:].islower() or (word[0].isupper() and _mid_sentence(text, start))
            in_path = "/" in (text[start - 1 : start], text[end : end + 1])
            heads = in_phrase and not runs_on and _may_head(text, token, last)
            noun = (named or heads) and not in_path
            found = [Mention(english[0], start, start + english[1], noun)]
            phrase_end = end if in_phrase and runs_on else phrase_end
        else:
            found = []
            if word.lower() in NOUN_LEADS:
                phrase_end, singular = end, word.lower() in SINGULAR_LEADS
        yield from found
        # A pair from the middle of a longer phrase or name, such as "War II", reads badly.
        if last and text[last.end : start] == " " and not runs_on and capitals < 3:
            yield from (_pair(text, last, one) for one in found)
        last = next((one for one in found if one.end == end), None)


def keys(text: str) -> set[str]:
    """The distinct single words."""
    return {word.key for word in mentions(text) if " " not in word.key and not word.doubtful}


def _is_gap(character: str) -> bool:
    return character.isspace() or character in "([\"'“‘/,·*"


def _mid_sentence(text: str, start: int) -> bool:
    return start > 1 and text[start - 1] == " " and text[start - 2].islower()


def _continues(text: str, end: int, following: re.Match[str], singular: bool) -> bool:
    """Whether a phrase goes on, as it does not in "a repo marked" or "a snapshot refers"."""
    word = following[0]
    verb = _PARTICIPLE.fullmatch(word) or (singular and _ENDS_IN_S.fullmatch(word))
    return (
        text[end : following.start()] == " "
        and word.isascii()
        and bool(_english(word))
        and not verb
    )


def _may_head(text: str, token: re.Match[str], last: Mention | None) -> bool:
    """Whether a phrase's last word is surely its noun. "The worker restarts it" ends in a verb."""
    if _PARTICIPLE.fullmatch(token[0]) or _ADJECTIVE.fullmatch(token[0]):
        return False
    if last and _ENDS_IN_S.fullmatch(token[0]):
        return bool(_AFTER_PLURAL.match(text, token.end()))
    return True


def _pair(text: str, first: Mention, second: Mention) -> Mention:
    """It is no surer than its first word: 열면 한글 and "skips re-reading" name nothing."""
    odd = first.doubtful or bool(_ENDS_IN_S.fullmatch(text, first.start, first.end))
    key = f"{first.key} {second.key}"
    return Mention(key, first.start, second.end, second.noun and not odd, second.doubtful or odd)


@lru_cache(maxsize=1 << 15)
def _english(word: str) -> tuple[str, int] | None:
    """The key of a word in an alphabet, and its length without a possessive."""
    if len(word) > _LONGEST or _CONTRACTION.search(word):
        return None
    word = word.removesuffix("'s").removesuffix("’s")
    key = word.lower()
    if (
        key in GENERAL_ENGLISH
        or not _NAME.fullmatch(word)
        or key in ("e.g", "i.e")
        or len(word) < (2 if word.isupper() else 3)
        or (word.islower() and key.endswith("ly") and key not in NOT_ADVERBS)
    ):
        return None
    return _singular(key), len(word)


def _singular(key: str) -> str:
    """One key for both numbers. Nobody reads it, so "movie" and "movies" may both be "movy"."""
    if key.endswith(("sses", "shes", "ches", "xes", "oes")):
        key = key[:-2]
    elif len(key) > 3 and key.endswith("s") and not key.endswith(("ss", "us", "is")):
        key = key[:-1]
    if key.endswith(("che", "oe")):
        return key[:-1]
    return key[:-2] + "y" if key.endswith("ie") else key


@lru_cache(maxsize=1 << 15)
def _korean(word: str) -> tuple[tuple[str, bool, bool], ...]:
    """The nouns that a Korean word may hold, as (noun, proven by its ending, doubtful)."""
    if len(word) < 2 or len(word) > _LONGEST or word in GENERAL_KOREAN:
        return ()
    readings = [(word, False, bool(_VERB_ENDING.search(word)))]
    if match := _LIGHT_VERB.search(word) or _LIGHT_VERB_STEM.search(word):
        stem = word[: match.start()]
        inflected = _PARTICLE.search(stem) or (len(stem) > 2 and _VERB_ENDING.search(stem))
        readings = [(stem, False, bool(inflected))]
        if len(match[0]) == 1:  # 권한 and 시간제한 only look like verbs.
            readings.append((word, False, True))
    elif word[1:] in KOREAN_PARTICLES:  # 값을 and 키가 hold a noun too short to name anything.
        readings = [(word, False, True)]
    elif match := _PARTICLE.search(word):
        stem, particle = word[: match.start()], match[0]
        verb_like = bool(_VERB_ENDING.search(stem) or _VERB_STEM.search(stem))
        proven = _agrees(stem, particle) and not (particle in _ALSO_END_VERBS and verb_like)
        if particle in _ALSO_END_NOUNS:
            readings = [(stem, False, not proven), (word, False, True)]
        else:
            readings = [(stem, proven, True)]
    return tuple(
        (noun, proven, doubtful and not proven)
        for noun, proven, doubtful in readings
        if noun not in GENERAL_KOREAN and not _VERB_INSIDE.search(noun)
    )


def _has_final(word: str) -> bool:
    return (ord(word[-1]) - ord("가")) % 28 != 0


def _agrees(stem: str, particle: str) -> bool:
    """이 and 과 follow a consonant, 가 and 와 a vowel."""
    return particle not in ("이", "과", "가", "와") or _has_final(stem) == (particle in "이과")
