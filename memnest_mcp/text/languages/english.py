"""English, and the words of code. See `interface.Language`."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import zip_longest

import Stemmer

from .interface import (
    Analyze,
    Cue,
    Mention,
    RelativeDates,
    Rewrite,
    Vocabulary,
    Word,
    WordList,
    word_set,
)

SCRIPT = ""
SUFFIXES: frozenset[str] = frozenset()
_STOP_WORDS = word_set("""
    a about again all also am an and any are as at be been being both but by ca can could did do
    does doing during each for from had has have having he her here hers herself him himself his how
    i if in into is it its itself just me might mine must my myself nor of on or other our ours
    ourselves shall she should so some such than that the their theirs them themselves then there
    these they this those to too us very was we were what when where which while who whom whose why
    will with wo would you your yours yourself
""")

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = "january february march april may june july august september october november december"
MONTHS = {name: number for number, name in enumerate(_MONTHS.split(), start=1)}
MONTHS |= {name[:3]: number for name, number in MONTHS.items()} | {"sept": 9}

# Where a clause starts, and so where a verb is an order.
_CLAUSE = (
    r"(?:^\W*|[,;:—–] ?| - "
    r"|\b(?:please|pls|and|but|also|so|just|ok|no|(?:can|could) you|you to|sure to) )"
)


CUES: dict[Cue, str] = {
    "question": r"[?？]\s*\Z",
    "abbreviation": r"\b(?:[A-Z]|[a-z]\.[a-z]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|No|Fig|vs|cf"
    r"|approx)\.$",
    "name suffix": "['’]s",
    "interjection": r"ok(?:ay)?|y(?:es|eah|ep)|no(?:pe)?|sure|thanks?|thx|please|sorry|bye|lol"
    r"|h(?:i|ello|ey|m+)|(?:ha)+|o+h|wow|oops|good|great|nice|cool|perfect|lgtm|continue",
    "save request": r"(?:(?m:^)\W{0,3}|[.!?,;:]\s+|\b(?:please|and|also|(?:can|could|will|would)"
    r" you)\s+)(?:remember(?! (?:when|what|how|why|where|which|who|if|whether|me)\b)|memori[sz]e"
    r"|(?:don'?t|do not|never) forget|(?:keep|bear) in mind|(?:make a|take) note)\b"
    rf"|{_CLAUSE}(?:always|never) (?:use|run|ask|commit|push|write|add)\b"
    r"|\b(?:from now on|for future reference|for next time)\b"
    r"|\b(?:save|add|store|commit) (?:this|that|it) (?:to|in) (?:your )?memory\b",
    "polite request": r"^\W*(?:(?:can|could|will|would) you|how many times)\b",
    "request": rf"\?|{_CLAUSE}(?:please|let'?s|(?:can|could|should) (?:you|we)|i(?: want|'d like)"
    r"|add|build|change|check|commit|create|delete|fix|implement|look|make|move|push|refactor"
    r"|remove|rename|review|run|update|write|analy[sz]e|audit|find|investigate|verify)\b"
    r"|\b(?:(?:we|i) (?:need|want|should)|(?:time|task is) to)\b",
    "instruction": r"^\W*(?:please|let'?s|(?:can|could|would) you(?! (?:tell|remind))"
    r"|i (?:need|want) to)\b"
    r"|^\W*(?:add|build|change|convert|create|delete|fix|implement|make|move|refactor|remove"
    r"|rename|replace|run|set up|switch|update|upgrade|write) (?:\S+ ){2}"
    r"|^(?!\W*(?:wh(?:at|ich|o|en|ere|y)|how|is|are|do|does|did|tell|explain|remind)\b)"
    r"[^?]*(?: \S+){4}[.!]\s*\Z",
    "asks own words": r"\b(?:did|didn't|have|had|was) (?:i|the user)\b|\b(?:was|were) my\b"
    r"|\b(?:i|the user) (?:said|told|asked|wanted|prefer\w*|requested|gave|chose)\b"
    r"|\b(?:my|user's) (?:view|opinion|rule|instruction|preference|request)",
    "decision": r"(?:^|\b(?:we|i)(?:'ve| have)? )(?:decided|agreed|settled on|opted|chose) "
    r"|\b(?:decision:|the decision (?:is|was) to|from now on|let's (?:use|go with|switch|stick)"
    r"|switch(?:ed|ing) (?:to|from)|(?:we|i)(?:'ll| will) (?:go with|use|keep|switch|stick|drop)"
    r"|(?:we're|we are|i'm|i am) (?:going|sticking) with)(?!\w)|^go with ",
    "reversal": r"\b(?:(?:remove|rename|replace)d?|moved|changed|switched|migrated|reverted|swapped"
    r"|dropped|abandoned|raised|lowered|increased|reduced|upgraded|amend(?:ed|ment)|supersed\w+"
    r"|no longer|(?:is|are) now|now uses?|after all|on second thoughts?|change of plan)\b",
    "correction": r"^(?:no|nope|wrong)[,.!]"
    r"|(?:^|[,.] |\bplease |\bbut )(?:don't|do not|never|always|stop|no \w+ please)\b"
    r"|\b(?:that's (?:wrong|not right|not what)|i (?:told you|said|meant|prefer)|must(?: not)?"
    r"|no longer|should never|instead of)\b",
    "finding": r"\b(?:root cause|caused by|the (?:cause|bug|problem|fix) (?:is|was)"
    r"|turn(?:s|ed) out that|fixed|because|failed|fails|now pass(?:es)?)\b",
    "rule": r"\b(?:never|always|don't|do not|must|should(?: not|n't)|avoid|instead of|rather than"
    r"|forbidden|banned|not allowed|only (?:use|run|with|from))\b|^\W*(?:use|run|prefer)\b"
    r"|, not\b",
    "choice": r"\b(?:uses?|prefer|with|via) (?:only )?`?([a-z]+)|\b([a-z]+)`? only\b",
    "rejected": r"(?:\b(?:not?|never|cannot|without|instead|rather|avoid|dropped|previously)|n't)"
    r"\b(?:(?! but | so | because )[^,;()—])*|\b(?:from|replaced) (?:\S{1,60} ){1,3}(?=to |with )"
    r"|[^,;()—]{0,80} (?:removed|retired|deprecated|gone|forbidden)\b",
    "naming": r"\b(?:is|are|called|named) [`'\"]?([\w-]+)[`'\"]?(?:[.,;](?!\S)|$)",
    "reason": r",? (?:because|since|so that) | —",
    "occasion": r"\b(?:before|after)\b",
    "opening clause": r"^(?:before|after|when|whenever|while|until|if|unless|in|on|at|for|during) ",
    "predicate": r"^(?:is|was|has|does|should|still|keeps|returns|gives|fails|shows)(?:n't)?\b",
    "diagnosis": r"\b(?:because|caused by|root cause|due to|that's why|turns out|flaky|no longer"
    r"|(?:the|real|actual) (?:cause|bug|problem|issue|fix|reason|culprit)(?: here)?(?: is| was|:)"
    r"|(?:found|see) the (?:\w+ )?(?:cause|bug|problem|issue)|expected behaviou?r"
    r"|(?:expect|us|check|return|creat)(?:e?s?|ing)\b.* (?:but|instead of)"
    r"|(?:doesn't|does not) (?:have|support)|(?:was|were) (?:removed|renamed|moved)"
    r"|still (?:uses?|expects?|references?|calls?))(?!\w)",
    "progress": r"\b(?:fail\w*|errors?|issues?|warnings?|pass(?:es|ed)?|fix\w*|let me|check)\b"
    r"|^now\b|\bconflict",
    "guess": r"\b(?:might|maybe|perhaps|possibly|probably|likely|may be|could be|i suspect"
    r"|(?:let me|need to) (?:\w+ )?(?:check|see|verify))\b",
    "link": r"\w{4,}ly|\w+n['’]t|ever|\w+where|instead|rather|over|via|with(?:in|out)|unless|until"
    r"|because|before|after|inside|outside|under|except|not|commands?",
    "asks decision": "deci|choice|chose|agree",
    "repair": r"\b(?:fix|bugs?)\b",
    "procedure": r"\b(?:commits|worktree|which branch|do next|to proceed)\b",
    "dependent": r"^\W*(?:it|its|that|those|these|they|he|she|both|and|but|or|so|then|which"
    r"|otherwise|for (?:example|instance)|however|this(?= is| will| can| would| means| way)"
    r"|here|yes|yeah|sure|ok|okay)\b",
    "manners": r"\b(?:thanks?|sorry|apolog\w+|glad|happy to|hope (?:this|that|these)|let me know"
    r"|feel free|sounds? (?:like|good|great)|good luck|as an ai"
    r"|(?:great|good) (?:idea|question|tip|suggestion|point)s?)\b",
    "narration": r"^(?:(?:now|first|next),? )?(?:i'll|i will|let me|let's)\b",
    "under way": r"(?:^|[,;] (?:so |and )?)(?:now )?i(?:'m| am) (?:now |also )?"
    r"(?!(?:assum|guess|hop|lean|leav|keep|see|gett|miss|stopp|paus|hold|wait|will)ing)\w+ing\b",
    "unfinished": r"^(?:here|below)\b"
    r"|\b(?:to|like|be|is|are|was|as|with|of|from|into|by|following|follows|this|these)$",
    "announcement": r"^(?:here|below)(?:'s| is| are)\b.*:$"
    r"|^(?:now i (?:have|see|understand)|i now (?:have|understand))\b",
    "polite opening": r"^(?:(?:ok(?:ay)?|so|now|please|let'?s|(?:can|could|would) (?:you|we)"
    r"|(?:i|we)(?: want| need|'d like| would like)(?: you)? to)\b,? )+",
    "change": r"\b(?:mov|chang|switch|migrat|renam|rais|lower|bump|upgrad)\w",
    "names a date": rf"(?:19|20)\d\d|\b(?:{'|'.join(MONTHS)})\b",
    "beside a date": r"\b(?:(?:in|the)(?: week)?|on|of|from|since|between|over|this|last)\b",
    "days ago": r"\b\d{1,3} ?(?i:days? ago)\b",
}

WORDS: dict[WordList, str] = {
    "small talk": """
        ok okay k yes yeah yep yup no nope nah sure fine right alright correct exactly agreed thanks
        thank thx ty please pls sorry hi hello hey bye morning lol haha hm hmm oh ah um wow oops
        good great nice cool perfect awesome excellent lgtm done work worked sound look seem sense
        go ahead continue proceed carry keep going next again retry try resume finish stop wait hold
        sec second moment minute never mind nevermind let do make get got see know think use try one
        first last both option way thing step rest now still just really much well all anyway mean
        meant explain elaborate understand understood
    """,
    "routine": "commit push pull merge rebase git branch pr draft origin main change create open",
    "enquiry": "history context background decision discussion status",
    "emphasis": "always every ever please now currently remember use run prefer",
    "filler": """
        use run set let keep put get want need like prefer decide choose chose pick switch move
        change always now longer anymore currently only every please ok okay yes sure remember note
        us user project default
    """,
    "work": """
        task job session chat conversation project repo branch item todo to-do list stuff anything
        everything else left leave off stopped up over back far time previous earlier recently
        lately happened finished accomplish change ship open remain pending outstanding unfinished
        need tell show give remind remember quick brief before agent work done last next thing still
        now ok okay yes yeah sure right alright please pls thanks sorry hi hello hey good morning
        let go ahead get got all again anyway exactly folder directory file edit modify touch made
    """,
    "chores": """
        run check review address fix update add test lint build docs documentation comments feedback
        issues failing pass green clean code current recent new anything valid quickly carefully
    """,
    "installing": "install reinstall uninstall deps",
    "testing": "test",
    "linting": "lint linter formatter",
    "committing": "commit",
    "pushing": "push",
    "merging": "pr merge rebase",
    "time": "yesterday today tonight tomorrow ago last next recently since week weekend month "
    f"year {_WEEKDAYS}",
}
WEEKDAYS, TODAY = _WEEKDAYS.split(), "today"
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: str(value) for value, word in enumerate(_NUMBERS.split())}

_MONTH = rf"(?P<month>{'|'.join(MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# A number that is followed by a unit or a noun is an amount: "in 2000 ms", "in 2048-bit keys".
_NO_AMOUNT = (
    rf"(?![-%\w]|[.,]\d| (?!(?:{'|'.join(sorted(_STOP_WORDS))})\b|(?-i:[A-Z][a-z]{{2}}))[a-zµ%])"
)
_LEAD = r"(?:\b(?:on|in|during|of|from|since|last) )"
DATES = [
    rf"{_LEAD}?(?<![\w./-]){_YEAR}[-./](?P<month>\d\d?)"
    rf"(?:[-./](?P<day>\d\d?)|(?![a-z]){_NO_AMOUNT}|(?=[^ -~]))(?![\da-z/_-])",
    rf"{_LEAD}?\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"{_LEAD}?\b{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
    rf"{_LEAD}?\b{_MONTH},? (?:of )?{_YEAR}",
    rf"{_LEAD}{_MONTH}",  # Without its preposition, "may" or "march" is a verb.
    rf"\b(?:in|during) {_YEAR}{_NO_AMOUNT}",
]
# "Today" is left out: it mostly says when a thing is due.
RELATIVE_DATES: RelativeDates = {
    "yesterday|last night": ("day", 1),
    "this morning|earlier today": ("day", 0),
    "this week": ("week", 0),
    "last week": ("week", 1),
    "this month": ("month", 0),
    "last month": ("month", 1),
}
REWRITES: dict[Rewrite, dict[str, str]] = {
    "period": {
        r"\.\.+(?=\s+\D)": " ",
        rf"\b({'|'.join(MONTHS)}) (\d\d?) ?(?:[-–]|to|and) ?(?=\d\d?\b)": r"\1 \2 to \1 ",
        r"\bsince (?:the|last) weekend": "since saturday",
        r"\bweekend\b": "saturday to sunday",
        **{rf"\b{word}(?= (?:day|week|month))": digit for word, digit in NUMBERS.items()},
        r"\b(?:a )?couple(?: of)?(?= )": "2",
        r"\b(?:a )?few(?= )": "3",
        r"\ba(?= \w+ ago)": "1",
        r"\bpast (?=day|week|month)": "last 1 ",
        r"^in (\d+) ?d(?:ays?)?$": r"last \1 days",
        r"^in (\d+) ?w(?:eeks?)?$": r"last \1 weeks",
        r"(?<=\bin |\bto )now$": "today",
        r"\b(?:past|previous) (?=\d|week|month)": "last ",
        r"\b24 hours": "1 day",
        r"\bsince the (?:start|beginning) of (?:the|this)": "since this",
        r"\bday before yesterday": "2 days ago",
        r"\bweek before last": "2 weeks ago",
        r"\bbetween (.*?) and ": r"in \1..in ",
        r" (?:to|through|until|till|[-–]) |(?<=[a-z])[-–](?=[a-z])": "..in ",
        " and ": "..",
        **{rf"\b(in|on|since|last|from) {day[:3]}s?\b": rf"\1 {day}" for day in WEEKDAYS},
    },
    # dateutil reads "GMT+9" as POSIX does, nine hours west; JavaScript adds the zone's name.
    "date": {r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$": ""},
}


# What follows one of these is a noun phrase.
_NOUN_LEADS = word_set("""
    a an each every the my our your his her their its some any no new of for about on in with from
    into at by
""")

_FUNCTION_WORDS = word_set("""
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
""") | word_set(f"{_WEEKDAYS} {_MONTHS}")

_GENERAL_VERBS = word_set("""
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
""")
_IRREGULAR_FORMS = word_set("""
    became began bought brought came chose chosen felt forgot found gave given gone got gotten heard
    held kept knew known left made meant met ran run runs said saw seen sent shown spent taken
    thought told took understood went written wrote
""")

_GENERAL_NOUNS = word_set("""
    advice amount answer area aspect benefit bit bunch case chance choice couple day default detail
    difference effect effort example fact factor feature fun goal hour idea impact importance info
    information insight issue item kind level lot luck matter minute moment month name number option
    overview part people person piece place point problem process purpose question range reason
    recommendation resource response rest result role sense side situation sort step strategy stuff
    suggestion technique term thing thought time tip topic trouble type variety way week weekend
    word year individual value average maximum minimum
""")

_GENERAL_QUALITIES = word_set("""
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

_NOT_ADVERBS = word_set("ally anomaly assembly butterfly family italy jelly rally reply supply")

_NAME = r"[^\W\d_](?:[^\W\d]|[-.+#])*\d{0,4}[a-z]?"
_CONTRACTION = r"['’](?:t|d|m|ll|re|ve)$"
_ENDS_IN_S = r"[a-z-]+[^\Wsui]s"

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(word: str) -> list[str]:
    return [] if word.lower() in _STOP_WORDS else [stem(word.casefold())]


def claim_terms(word: str, analyze: Analyze) -> list[str]:
    return analyze(word)


def query_word(word: str, analyze: Analyze, vocabulary: Vocabulary) -> Word:
    found, is_general = (
        tuple(dict.fromkeys(analyze(word))),
        word.strip(".,?!").lower() in _general(),
    )
    return Word(word, found, is_name=word[0].isupper(), is_general=is_general)


def mentions(text: str, words: Sequence[re.Match[str]]) -> Iterator[Mention]:
    """A word counts as a noun if it is written as a name, or ends a noun phrase."""
    phrase_end = -2  # Of the noun phrase that is under way.
    capitals = 0  # How many words in a row have begun with one.
    for token, following in zip_longest(words, words[1:]):
        word, (start, end) = token[0], token.span()
        capitals = capitals + 1 if word[0].isupper() else 0
        if not (found := _key(word)):
            phrase_end = end if word.lower() in _NOUN_LEADS else phrase_end
            continue
        in_phrase = start == phrase_end + 1
        adjacent = following and text[end : following.start()] == " "
        runs_on = bool(adjacent and following[0].isascii() and _key(following[0]))
        named = not word[1:].islower() or (word[0].isupper() and _mid_sentence(text, start))
        in_path = "/" in (text[start - 1 : start], text[end : end + 1])
        phrase_end = end if in_phrase and runs_on else phrase_end
        # "skips re-reading" names nothing, nor does "War II" from the middle of a longer name.
        begins, ends = not re.fullmatch(_ENDS_IN_S, word), not runs_on and capitals < 3
        noun = (named or (in_phrase and not runs_on)) and not in_path
        yield Mention(found[0], start, start + found[1], noun, begins_pair=begins, ends_pair=ends)


@cache
def _general() -> frozenset[str]:
    """What every conversation shares, whatever it is about, and so cannot name a topic."""
    forms: set[str] = set()
    for word in _GENERAL_VERBS | _GENERAL_NOUNS:  # The forms that do not exist do no harm.
        stem = word.removesuffix("e")
        forms |= {word, word + "s", stem + "es", stem + "ed", stem + "ing", word + "ing"}
        forms |= {word + word[-1] + "ed", word + word[-1] + "ing"}
        if word.endswith("y"):
            forms |= {word[:-1] + "ies", word[:-1] + "ied"}
    return _STOP_WORDS | _FUNCTION_WORDS | _IRREGULAR_FORMS | _GENERAL_QUALITIES | forms


def _mid_sentence(text: str, start: int) -> bool:
    return start > 1 and text[start - 1] == " " and text[start - 2].islower()


@lru_cache(maxsize=1 << 15)
def _key(word: str) -> tuple[str, int] | None:
    """The key of a word in an alphabet, and its length without a possessive."""
    if re.search(_CONTRACTION, word):
        return None
    word = word.removesuffix("'s").removesuffix("’s")
    key = word.lower()
    if (
        key in _general()
        or not re.fullmatch(_NAME, word)
        or key in ("e.g", "i.e")
        or len(word) < (2 if word.isupper() else 3)
        or (word.islower() and key.endswith("ly") and key not in _NOT_ADVERBS)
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
