"""The closed word classes of English and Korean: grammar, which says nothing about a subject."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH_STOP_WORDS = _words("""
    a about again all also am an and any are as at be been being both but by ca can could did do
    does doing during each for from had has have having he her here hers herself him himself his how
    i if in into is it its itself just me might mine must my myself nor of on or other our ours
    ourselves shall she should so some such than that the their theirs them themselves then there
    these they this those to too us very was we were what when where which while who whom whose why
    will with wo would you your yours yourself
""")

KOREAN_PARTICLES = _words("""
    이 가 은 는 을 를 의 에 도 만 로 와 과 랑 나 으로 에서 에게 한테 부터 까지 보다 처럼 마다 이랑
    이나 에는 에도 에만 로는 로도 로만 으로는 으로도 으로만 에서는 에서도 에서만 까지만 들 들이 들은
    들을
""")

# The copula and the light verbs 하다 and 되다, which turn a noun into a predicate.
KOREAN_ENDINGS = _words("""
    이다 이고 이면 이라 이라서 라서 이야 인데 인지 입니다 이에요 예요 였다 이었다 였음
    하다 한다 하고 하는 하면 하기 하지 하게 하며 하면서 하려고 하려면 하도록 하다가 하나 하나요 하자
    한 할 함 해 해서 해도 해야 해요 해줘 해주세요 합니다 하세요 했다 했음 했고 했던 했어 했지 했는데
    되다 된다 되고 되는 되면 되지 되나 되나요 된 될 됨 돼 돼서 돼요 됩니다 됐다 됐어
""")

KOREAN_STOP_WORDS = (
    KOREAN_PARTICLES
    | KOREAN_ENDINGS
    | _words("""
        그 저 것 거 건 걸 게 수 때 중 등 및 좀 더 또 다 안 왜 뭐 몇 내 제 우리 이거 그거 저거 이것
        그것 여기 거기 그리고 그런데 그래서 하지만 그냥 이렇게 그렇게 어떻게 어떤 어느 어디 어디서
        언제 누가 누구 무슨 무엇 뭐가 뭐야 뭐지 뭐였지 뭐였어 뭐였죠 뭔가요 얼마 얼마나 얼마야
        있다 있는 있고 있어 있음 있으면 있나요 있어요 있습니다 알려줘 알려주세요
    """)
)

TIME_WORDS = _words("""
    yesterday today tonight tomorrow ago last next recently since week weekend month year monday
    tuesday wednesday thursday friday saturday sunday 어제 오늘 내일 지난 저번 최근 주말 작년 올해
    내년 요일
""")
