"""Korean. See `interface.Language`."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache

from . import hangul
from .interface import (
    Analyze,
    Cue,
    Mention,
    RelativeDates,
    Rewrite,
    Vocabulary,
    Word,
    WordList,
    bigrams,
    word_set,
)

SCRIPT = "가-힣"
_PARTICLES = word_set("""
    이 가 은 는 을 를 의 에 도 만 로 와 과 랑 나 으로 에서 에게 한테 부터 까지 보다 처럼 마다 이랑
    이나 에는 에도 에만 로는 로도 로만 으로는 으로도 으로만 에서는 에서도 에서만 까지만 들 들이 들은
    들을
""")

# The copula and the light verbs 하다 and 되다, which turn a noun into a predicate.
_ENDINGS = word_set("""
    이다 이고 이면 이라 이라서 라서 이야 인데 인지 입니다 이에요 예요 였다 이었다 였음
    하다 한다 하고 하는 하면 하기 하지 하게 하며 하면서 하려고 하려면 하도록 하다가 하나 하나요 하자
    한 할 함 해 해서 해도 해야 해요 해줘 해주세요 합니다 하세요 했다 했음 했고 했던 했어 했지 했는데
    되다 된다 되고 되는 되면 되지 되나 되나요 된 될 됨 돼 돼서 돼요 됩니다 됐다 됐어
""")

SUFFIXES = _PARTICLES | _ENDINGS

_STOP_WORDS = SUFFIXES | word_set("""
    그 저 것 거 건 걸 게 수 때 중 등 및 좀 더 또 다 안 왜 뭐 몇 내 제 우리 이거 그거 저거 이것
    그것 여기 거기 그리고 그런데 그래서 하지만 그냥 이렇게 그렇게 어떻게 어떤 어느 어디 어디서
    언제 누가 누구 무슨 무엇 뭐가 뭐야 뭐지 뭐였지 뭐였어 뭐였죠 뭔가요 얼마 얼마나 얼마야
    있다 있는 있고 있어 있음 있으면 있나요 있어요 있습니다 알려줘 알려주세요
""")


CUES: dict[Cue, str] = {
    "question": r"(?:뭐|였지|더라|나요|(?<!니)까요?|[합습입됩]니까|인가요?)(?![.!]\s*\Z)\W*\Z",
    "final ending": "[다요]$",
    "name suffix": "[가-힣]{1,3}",
    "save request": r"(?:기억|메모|명심) ?(?:해(?![서도야]| ?(?:보|봤|내|낸|\?))|하세요(?!\?)|하자"
    r"|하도록)|(?:잊지|까먹지) ?[마말]|외워 ?[둬두줘]"
    r"|앞으로(?! ?(?:가|이동|옮|당|빼|보내))|다음부터|이제부터",
    "polite request": r"(?:줄래|주실래|주시겠어)요?\W*$",
    "request": r"(?:줘|주세요|줄래|봐)\b",
    "instruction": r"(?<!알려)(?<!알려 )(?<!말해)(?<!설명해)(?:줘|주세요|줄래|하자|봐)\W*\Z",
    "asks own words": r"\b[내제]가|[라자]고 (?:했|말)|[랬쟀]",
    "decision": "기로 [했함하한결]|결정|확정|합의|[로걸] (?:가자|간다|갑시다|하자|통일)|쓰자"
    "|앞으로는",
    "reversal": "말고|대신|더 ?이상|되돌|철회|취소|폐기|바[꾸꿨꿔]|전환|교체|걷어"
    "|변경|옮[기겼겨]|제거|늘[렸려]|줄[였여]|올렸|내렸",
    "correction": "^아니[,. 야요]|지 ?[마말]|말고|아니라|틀렸|금지|반드시|항상|절대",
    "finding": "원인|때문|해결|고쳤|수정했|실패",
    "rule": "지 ?[마말]|말고|대신|금지|반드시|항상|절대|안 ?[된됨돼됩]|[해써]야|만 (?:쓴|사용)",
    "choice": r"([a-z]+)(?: [a-z]+)?`?(?:만|[을를]|으?로) ?"
    "(?:쓴|써|쓰자|(?:사용|설치)(?!하지| ?금지))",
    "naming": r"(?<![a-z_-])([a-z_-]+)[`'\"]? ?(?:이?다|입니다|이에요|예요|이?야|임)\b",
    "rejected": r"\S{1,40} ?(?:대신|말고|아니[라고다야]|아닌)"
    r"|\S{1,40}에서(?= \S{1,40}로 (?:바[꾸꿨꿔]|변경|옮|전환|늘|줄))"
    r"|(?<!\S)(?:\S+ ){0,3}\S*(?:지 ?(?:않|마\b|말[자아라것])|금지|폐기)",
    "occasion": "[전후]에",
    "predicate": "^(?:[가은는을를]|에서?|폴더|경로|페이지|엔드포인트)[이가은는을를에]? ",
    "diagnosis": "원인[은이:]|때문|탓|문제는|[없않아달라빠져]서 |더 ?이상",
    "progress": "실패|오류|에러|통과",
    "guess": r"아마|[을일] 수도|듯|것 같",
    "asks decision": "결정|합의",
    "repair": "버그|오류 수정",
    "procedure": "커밋[을할]|워크트리|worktree에",
    "dependent": r"^\W*(?:그거|그건|그게|그리고|그래서|그러면|그럼|이건|이게|하지만|네\b)",
    "manners": "감사|고마워|죄송",
    "narration": "겠습니다",
    "under way": "는 중입니다",
    "unfinished": "다음과|아래와",
    "change": "바[꾸꿨꿔뀌뀜]|변경|옮[기겼겨김]|전환",
    "names a date": r"\d[월년]",
    "beside a date": "까지|지난|저번|이번|에",
    "days ago": r"\b\d{1,3} ?일 ?전에\w*",
}
WORDS: dict[WordList, str] = {
    "small talk": """
        응 어 네 넵 예 그래 그래요 아니 아니야 아니요 아뇨 맞아 맞아요 맞습니다 오케이 알겠어
        알겠어요 알겠습니다 알았어 좋아 좋아요 좋네 좋네요 좋다 좋습니다 괜찮아 괜찮아요 고마워
        고마워요 고맙습니다 감사 감사해요 감사합니다 땡큐 수고 수고했어 잘했어 미안 안녕 안녕하세요
        음 흠 아 오 와 완벽해 계속 계속해 계속해줘 진행 진행해 진행해줘 진행하자 이어서 다음 다시
        한번 그렇게 이렇게 그대로 그거 이거 그걸로 이걸로 그럼 일단 이제 좀 잘 해 해줘 해봐 하자
        해주세요 부탁 부탁해 가자 잠깐 잠깐만 잠시만 기다려 멈춰 그만 됐어 됐다 된다 되네 돼
    """,
    "routine": "커밋 푸시 푸쉬 머지 리베이스 브랜치 변경사항 올려줘 만들어줘",
    "enquiry": "기록 메모 이력 결정 설정 논의 얘기 관해 관한 대한 적 있나",
    "emphasis": "항상 반드시 꼭 이제 앞으로 현재",
    "filler": "사용 쓰고 쓰는 쓰기 쓰자 써요 써줘 씁니 가자 결정 설정 변경 바꾸 바꿔 항상 이제 "
    "앞으로 현재 지금 기억 선호",
    "work": """
        작업 세션 대화 프로젝트 브랜치 목록 할일 아직 지금 방금 정리 요약 보여줘 말해줘 뭐더라
        뭐였더라 있나 있지 있었지 남았어 남았지 내가 제가 응 네 그래 좋아 안녕 안녕하세요 자 그럼
        이제 다시 그대로 부탁해 진행 해봐 가자 폴더 파일 최근 여기
    """,
    "chores": "테스트 린트 빌드 리뷰 코멘트 피드백 문서 코드 확인 수정 반영 실행 돌려줘 고쳐줘",
    "installing": "설치 깔아",
    "testing": "테스",  # The other half of 테스트 is in many words.
    "linting": "린트",
    "committing": "커밋",
    "pushing": "푸시 푸쉬",
    "merging": "머지",
    "time": "어제 오늘 내일 지난 저번 최근 주말 작년 올해 내년 요일",
}
NUMBERS = {"하나": "1", "하나만": "1", "둘": "2", "두": "2", "셋": "3", "넷": "4", "다섯": "5"}

WEEKDAYS, TODAY = [f"{day}요일" for day in "월화수목금토일"], "오늘"
MONTHS: dict[str, int] = {}  # They are numbered.
_YEAR = r"(?P<year>(?:19|20)\d\d)년"
DATES = [rf"(?:{_YEAR} ?)?(?<!\d)(?P<month>\d\d?)월(?: ?(?P<day>\d\d?)일)?\w*", rf"{_YEAR}\w*"]
RELATIVE_DATES: RelativeDates = {
    "어제|어젯밤": ("day", 1),
    "그저께|그제": ("day", 2),
    "오늘 ?아침|아까": ("day", 0),
    "이번 ?주|금주": ("week", 0),
    "지난 ?주|저번 ?주": ("week", 1),
    "이번 ?달": ("month", 0),
    "지난 ?달|저번 ?달": ("month", 1),
}
REWRITES: dict[Rewrite, dict[str, str]] = {
    "period": {
        "(?:지난|저번|이번)? ?주말(?!부터)": " 토요일부터 일요일까지",
        r"일주일|\b한 ?주": "1주",
        r"\b한 ?달": "1달",
        r"\b두 ?(?=[주달])": "2",
        r"(\d{4})\. (\d\d?)\. (\d\d?)\b\.?": r"\1-\2-\3",
        "이틀": "2일",
        "사흘|며칠": "3일",
        "지지난 ?주": "2주 전",
        r"(?<!\d)(\d+) ?일 ?전": r"\1 day ago ",
        r"(\d+) ?주일? ?전": r"\1 week ago ",
        r"(\d+) ?(?:달|개월) ?전": r"\1 month ago ",
        r"(?:최근|지난) ?(\d+) ?일|(\d+)일 ?(?:간|동안)": r"last \1\2 day ",
        r"(?:최근|지난) ?(\d+) ?주|(\d+)주 ?(?:간|동안)": r"last \1\2 week ",
        r"(?:최근|지난) ?(\d+) ?(?:달|개월)|(\d+)(?:달|개월) ?(?:간|동안)": r"last \1\2 month ",
        r"(\d+월 ?)(\d+)일? ?(?:부터|[~-]) ?(?=\d+일)": r"\1\2일 .. \1",
        r"부터(?= ?.*까지)|(?<=\w) ?~ ?(?=\w)|이?랑 |[와과] ": " .. ",
        "부터|이후|이래": " since ",
    },
    "date": {
        r"^(\d{4}) ?[년.] ?(\d\d?) ?[월.] ?(\d\d?) ?[일.]?": r"\1-\2-\3 ",
        r"오전 ?([\d:]+)": r"\1 AM",
        r"오후 ?([\d:]+)": r"\1 PM",
    },
}

# What every conversation shares, whatever it is about, and so cannot name a topic.
_GENERAL = _STOP_WORDS | word_set("""
    가끔 가능 가장 가지 각각 감사 같이 거의 결과 경우 계속 관련 괜찮 그게 그건 그걸 그다음
    그대로 그때 그래 그러면 그런 그럼 근데 금지 기본 기존 기준 나머지 나중 내가 내용 내일
    너무 네가 다른 다시 다음 당장 대신 대해 동시 동안 따로 때문 또는 마지막 많이 매번 매우
    먼저 모두 모든 무조건 문제 미리 바로 반드시 발생 방금 방법 방식 별로 보통 부분 부탁
    사용 사이 상관 상태 상황 새로 생각 생성 서로 설명 수정 시작 아니 아니면 아래 아주 아직
    안녕 앞으로 어제 없이 여러 역시 오늘 완료 요즘 우선 원래 원인 위해 유지 이건 이걸 이게
    이런 이미 이번 이상 이유 이전 이제 이하 이후 일단 자꾸 자주 작업 잠깐 저는 적용 전부
    전체 절대 정도 정리 정말 제가 제대로 조금 주의 중요 지금 지난 직접 진짜 진행 처리 처음
    최근 최대 최소 추가 통해 특히 필요 하나 한번 함께 항상 해결 해당 현재 혹시 확인 훨씬
    허용 실패 실행 임시 필수 수십 수백 수천 기반 전용 정보 사항 변경사항
""")

_ALSO_END_NOUNS = set("이가도만로와과의나랑")  # 재시도, 고양이, 매크로
_ALSO_END_VERBS = set("는은을도만로나가와")  # 바꾸는, 지워도
_NOUN_PARTICLES = _PARTICLES | {"엔", "이라는", "라는", "이란", "끼리", "에선", "용으로"}
_VERB_SUFFIXES = _ENDINGS - {"라서", "하나"}
_LIGHT_VERB = r"(?<=..)(?:[하해했되돼됐]|[할될한된][가-힣]|시[키켜켰]|[합됩입]니|였습).*"
_VERB_ENDING = (
    r"(?:[다요죠까네냐는은을를던든며면서고게어아여야워줘봐져려니데음함됨에른런운린친인간온난긴길힌닌둔"
    r"할될볼줄릴칠낼쓸갈올둘꿀킬울킨꾼낸쓴깐뜬짐림힘냄침줌꿈뀜춤켜쳐꿔춰둬써러라]|(?<![이미시키])지|[으느]로|도록|[어아여해라져려]도)$"
)
_VERB_STEM = r"[리기이우꾸누르주내치보오가나히키추두쓰으]$"
_VERB_INSIDE = (
    r"[았었였했됐렸졌겼쳤켰꿨뒀봤줬왔갔났냈썼겠있없않싶같많좋넣받붙맞찍찾깨]|^해[주줘]"
    r"|[는때것]|[좀째뿐듯]$|.[은던한할된될인린릴][거건걸게수]$"  # People leave out spaces: 돌릴때.
)

# Endings that close a verb. 지 and 나 close too many nouns to be among them.
_INFLECTION = (
    r"(?<=.)(?:[는은][데지]|더[라니]\w*|던\w*|다[가고는면]\w?|으?[려라자]고"
    r"|으?려(?:[는면]|다가?)|으[면니며]\w?|면서|니까|거든|기로|도록|[나까어아]요"
    r"|습?니다|[댔랬]\w+|[어아여워져려겨꿔춰][서도야]|[어아]?[줘봐]|다)$|(?<=..)[고면게어아]$"
)
# The vowel that a stem's last one contracts to with 어, by their numbers: 기 and 겨, 꾸 and 꿔.
_CONTRACTED = {20: 6, 13: 14, 8: 9, 11: 10, 18: 4}
_PAST, _VERB_FINALS = 20, (0, 4, 8, 16, 17, 20)  # ㅆ; and none, ㄴ, ㄹ, ㅁ, ㅂ, ㅆ.


def _split(word: str, suffixes: Set[str] = SUFFIXES) -> tuple[str, str]:
    """A stem of two syllables or more, and the longest of `suffixes` after it, if there is one."""
    for at in range(max(2, len(word) - 4), len(word)):  # No suffix has over four syllables.
        if word[at:] in suffixes:
            return word[:at], word[at:]
    return word, ""


def terms(word: str) -> list[str]:
    """Bigrams, which find nouns inside compounds, of the word without its particle or ending."""
    stem, _ = _split(word)
    if stem in _STOP_WORDS or word in _STOP_WORDS:
        return []
    # 키는 is a short noun with a particle and 경로 only looks like one, so both readings are kept.
    return bigrams(stem) + ([word[0]] if word[1:] in _PARTICLES else [])


def claim_terms(word: str, analyze: Analyze) -> list[str]:
    found = analyze(re.sub(_LIGHT_VERB, "", word) if word.endswith("다") else word)
    if found and found[-1].endswith("다"):  # A plain verb, whose stem changes with its ending.
        return []
    return found[-1:] if len(word) == 2 and word[1] in "은는을를" else found


def query_word(word: str, analyze: Analyze, vocabulary: Vocabulary) -> Word:
    readings = _readings(word)
    matched = [(r.text, found) for r in readings if (found := hangul.sources(r.text, vocabulary))]
    for text, sources in matched:
        if sources.keys() >= matched[-1][1].keys():  # A longer reading counts if it finds more.
            sure = hangul.is_distinctive(text)
            source = min(sources.values(), key=len) if sure else None
            return Word(text, tuple(bigrams(text)), tuple(sources), is_name=sure, source=source)
    likeliest = readings[0] if readings else Word(word, ())
    return likeliest._replace(is_general=likeliest.text in _GENERAL)


def _readings(word: str) -> list[Word]:
    """The likeliest first. Casual speech has more endings than a list can hold."""
    noun = re.sub(_LIGHT_VERB, "", word)
    stem = _split(_split(noun)[0], _NOUN_PARTICLES)[0]
    if {word, stem} & _STOP_WORDS or (word[0] in _STOP_WORDS and word[1:] in _PARTICLES):
        return []
    if word[1:] in _PARTICLES:  # 키는 is a short noun with a particle; 경로 only looks like one.
        return [Word(word, (word[:2],), (word[0],), is_noun=False), Word(word[0], (word[0],))]
    verb = _verb_stem(word, stem) if noun == word else None
    if len(word) <= 2 and verb is None and re.search(_VERB_ENDING, word):
        verb = word
    if verb is None:
        longer = word[len(stem) : len(stem) + 1] in _ALSO_END_NOUNS
        nouns = [stem, word[: len(stem) + 1]] if longer else [stem]
        return [Word(n, tuple(bigrams(n)), is_name=hangul.is_loanword(n)) for n in nouns]
    # A stem of one syllable has no term: its bigram would have the ending in it.
    if len(verb) < 2 or verb in _STOP_WORDS:
        return []
    return [Word(word, (verb[:2],), _conjugated(verb[:2]), is_noun=False)]


def _verb_stem(word: str, noun: str) -> str | None:
    """Only verbs have a syllable that ends in ㅆ, which marks the past: 옮겼더라, 만들었지."""
    for at, syllable in enumerate(word):
        if (ord(syllable) - 0xAC00) % 28 == _PAST:
            return word[: at + (syllable not in "었았였겠")]
    ending = re.search(_INFLECTION, word)  # It counts if it is longer than a noun's particle.
    return word[: ending.start()] if ending and ending.start() < len(noun) else None


def _conjugated(stem: str) -> tuple[str, ...]:
    """The forms of a stem of two syllables: 옮기, 옮긴, 옮겨, 옮겼 and so on."""
    initial, rest = divmod(ord(stem[-1]) - 0xAC00, 588)
    vowel, final = divmod(rest, 28)
    if final not in _VERB_FINALS:
        return ()
    vowels = next((pair for pair in _CONTRACTED.items() if vowel in pair), (vowel,))
    codes = (0xAC00 + 588 * initial + 28 * v + f for v in vowels for f in _VERB_FINALS)
    return tuple(stem[0] + chr(code) for code in codes)


def mentions(text: str, words: Sequence[re.Match[str]]) -> Iterator[Mention]:
    for word in words:
        start = word.start()
        # Hangul that clings to a number or a Latin word is a counter or a particle.
        if not start or text[start - 1].isspace() or text[start - 1] in "([\"'“‘/,·*":
            for noun, proven, doubtful in _nouns(word[0]):
                yield Mention(noun, start, start + len(noun), proven, doubtful)


@lru_cache(maxsize=1 << 15)
def _nouns(word: str) -> tuple[tuple[str, bool, bool], ...]:
    """The nouns that a word may hold, as (noun, proven by its ending, doubtful)."""
    if len(word) < 2 or word in _GENERAL:
        return ()
    readings = [(word, False, bool(re.search(_VERB_ENDING, word)))]
    stem, ending = _split(word, _VERB_SUFFIXES)
    if ending or (stem := re.sub(_LIGHT_VERB, "", word)) != word:
        inflected = len(stem) > 2 and re.search(_VERB_ENDING, stem)
        readings = [(stem, False, bool(inflected or _split(stem, _NOUN_PARTICLES)[1]))]
        if len(word) - len(stem) == 1:  # 권한 and 시간제한 only look like verbs.
            readings.append((word, False, True))
    elif word[1:] in _PARTICLES:  # 값을 and 키가 hold a noun too short to name anything.
        readings = [(word, False, True)]
    elif (parts := _split(word, _NOUN_PARTICLES))[1]:
        stem, particle = parts
        verb_like = re.search(_VERB_ENDING, stem) or re.search(_VERB_STEM, stem)
        proven = _agrees(stem, particle) and not (particle in _ALSO_END_VERBS and verb_like)
        if particle in _ALSO_END_NOUNS:
            readings = [(stem, False, not proven), (word, False, True)]
        else:
            readings = [(stem, proven, not proven)]
    return tuple(r for r in readings if r[0] not in _GENERAL and not re.search(_VERB_INSIDE, r[0]))


def _agrees(stem: str, particle: str) -> bool:
    """이 and 과 follow a consonant, 가 and 와 a vowel."""
    has_final = (ord(stem[-1]) - 0xAC00) % 28 != 0
    return particle not in ("이", "과", "가", "와") or has_final == (particle in "이과")
