"""Words that name no subject, in English and Korean.

Search drops only grammar (see lexicon.py). A topic's name must also avoid the general vocabulary
that every conversation shares, whatever it is about.
"""

from .lexicon import ENGLISH_STOP_WORDS, KOREAN_STOP_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _inflected(text: str) -> frozenset[str]:
    """Each word with its regular endings. The forms that do not exist do no harm."""
    forms = set()
    for word in text.split():
        stem = word.removesuffix("e")
        forms |= {word, word + "s", stem + "es", stem + "ed", stem + "ing", word + "ing"}
        forms |= {word + word[-1] + "ed", word + word[-1] + "ing"}
        if word.endswith("y"):
            forms |= {word[:-1] + "ies", word[:-1] + "ied"}
    return frozenset(forms)


# What follows one of these is a noun phrase.
SINGULAR_LEADS = _words("a an each every")
NOUN_LEADS = SINGULAR_LEADS | _words("""
    the my our your his her their its some any no new of for about on in with from into at by
""")

_FUNCTION_WORDS = _words("""
    above across after against ago ahead almost alone along already although always among another
    anymore anyone anything anyway anywhere around aside away back because before behind below
    besides between beyond cannot despite done down either else enough etc even ever every everyone
    everything everywhere except far few forward further hence however inside instead later least
    less many may maybe more most much near neither never next no none not nothing now off often
    once one ones only onto others otherwise out outside over overall own per perhaps plus quite
    rather regarding same several since someone something sometimes somewhere soon still though
    through throughout thus today together tomorrow tonight toward towards twice under unless until
    up upon versus via vs well whatever whenever whether within without yesterday yet
    two three four five six seven eight nine ten hundred thousand first second third half
    hello hey hi ok okay oh please sorry sure thank thanks wow yeah yes welcome congratulations
    monday tuesday wednesday thursday friday saturday sunday january february march april june july
    august september october november december
""")

_GENERAL_VERBS = _inflected("""
    accept achieve add affect agree aim allow appear apply appreciate approach ask assist assume
    attend avoid base become begin believe bring buy call carry cause change check choose clarify
    come compare complete confirm consider contain continue create decide depend describe determine
    develop discover discuss elaborate enable encourage end enhance enjoy ensure expect experience
    explain explore fail feel figure find finish fit fix focus follow forget generate get give go
    guess handle happen hear help hold hope identify improve include incorporate increase introduce
    involve keep know learn leave let like list look love make manage mean meet mention miss move
    need note notice offer pass pick plan prefer prepare provide put reach realize receive recommend
    reduce relate remain remember remind remove replace require return rewrite say see seem send
    set share show sound spend start stay stick stop struggle suggest summarize suppose switch take
    talk tell tend think try turn understand update use visit wait want wish wonder work worry write
""") | _words("""
    became began bought brought came chose chosen felt forgot found gave given gone got gotten heard
    held kept knew known left made meant met ran run runs said saw seen sent shown spent taken
    thought told took understood went written wrote
""")

_GENERAL_NOUNS = _inflected("""
    advice amount answer area aspect benefit bit bunch case chance choice couple day default detail
    difference effect effort example fact factor feature fun goal hour idea impact importance info
    information insight issue item kind level lot luck matter minute moment month name number option
    overview part people person piece place point problem process purpose question range reason
    recommendation resource response rest result role sense side situation sort step strategy stuff
    suggestion technique term thing thought time tip topic trouble type variety way week weekend
    word year individual value average maximum minimum
""")

_GENERAL_QUALITIES = _words("""
    able actual additional amazing available awesome bad basic beautiful best better big bigger
    certain clear common cool correct curious current different difficult due easier easy effective
    entire essential exact excellent excited exciting familiar fantastic fascinating favorite
    favourite fine full general glad good great happy hard helpful high higher huge important
    impressive interested interesting key large larger last latest little long longer low lower main
    major multiple necessary new nice old particular past perfect popular possible potential
    previous proper quick ready real recent regular right short significant similar simple small
    smaller special specific suitable top total true typical unique upcoming useful usual various
    whole wonderful worse worst worth wrong
    busy cheap cheaper clean early earlier empty extra fast faster longest lucky newer newest normal
    older oldest optional outright plain proud safe safer shorter simpler slow slower strong tough
    young
""")

GENERAL_ENGLISH = (
    ENGLISH_STOP_WORDS | _FUNCTION_WORDS | _GENERAL_VERBS | _GENERAL_NOUNS | _GENERAL_QUALITIES
)
NOT_ADVERBS = _words("ally anomaly assembly butterfly family italy jelly rally reply supply")

GENERAL_KOREAN = KOREAN_STOP_WORDS | _words("""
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
