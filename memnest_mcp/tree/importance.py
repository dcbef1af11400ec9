"""How much a sentence matters to someone who picks the work up later. Pure.

Weights are relative: about 1 for an ordinary sentence of the user's, and up to 3 for a decision.
"""

import math
import re

from ..records import Record

KIND_WEIGHTS = {
    "correction": 3.2,
    "decision": 3.0,
    "preference": 2.8,
    "fix": 2.4,
    "config": 2.2,
    "fact": 2.2,
}
_PINNED = 0.5
_SUMMARY_VOICE = 0.9
_ASSISTANT_VOICE = 0.5

# What a sentence does, the words by which a focus asks for that, and the weight that it adds.
_ROLES = {
    "decision": (
        r"\b(?:decided|decision(?::| is| was)|agreed|settled on|opted|chose|from now on"
        r"|let's (?:use|go|keep|switch|drop|stick)|switch(?:ed|ing) (?:to|from)"
        r"|(?:we|i)(?:'ll| will) (?:go with|use|keep|switch|stick|drop)"
        r"|(?:we're|we are|i'm|i am) (?:going|sticking) with)(?!\w)|^(?:use|keep|go with) "
        r"|^(?!what|how|where|yes|no)\S+ it is(?:[,.!]|$)"
        r"|기로 (?:했|함|하|한|결)|결정|확정|합의"
        r"|[로걸] (?:가자|간다|갑시다|하자|통일)|쓰자|앞으로는",
        r"deci|choice|chose|agree|결정|합의",
        1.2,
    ),
    "correction": (
        r"^(?:no|nope|wrong)[,.!]"
        r"|(?:^|[,.] |\bplease |\bbut )(?:don't|do not|never|always|stop|no \w+ please)\b"
        r"|\b(?:that's (?:wrong|not right|not what)|i (?:told you|said|meant|prefer)|must(?: not)?"
        r"|no longer|should never|instead of)\b"
        r"|^아니[,. 야요]|지 ?(?:마|말)|말고|아니라|틀렸|금지|반드시|항상|절대",
        r"correct|prefer|rule|constraint|requirement|정정|규칙|선호|제약",
        1.0,
    ),
    "finding": (
        r"\b(?:root cause|caused by|the (?:cause|bug|problem|fix) (?:is|was)|turn(?:s|ed) out that"
        r"|fixed|because|failed|fails|now pass(?:es)?)\b|원인|때문|해결|고쳤|수정했|실패",
        r"fix|bug|cause|error|fail|finding|원인|버그|오류|해결",
        0.6,
    ),
    "open": (
        r"\b(?:todo|tbd|open (?:question|issue|point)|undecided|unresolved|not yet"
        r"|still (?:need|have to|open|fail|missing|unclear)\w*|next steps?|remains? to|blocked"
        r"|haven't (?:yet|decided))\b|아직|남았|남은|해야|미정|보류|다음 단계",
        r"\bopen\b|question|todo|next|remain|pending|unresolved|질문|미정|미해결|남은|할 일",
        0.7,
    ),
}
_SIGNS = {role: re.compile(signs) for role, (signs, _, _) in _ROLES.items()}

_OWN_FACT = re.compile(
    r"\b(?:i|we)(?:'ve| have)? (?:just |recently |already |finally |also |actually )?"
    r"(?:[a-z]+[^e\W]ed|got|bought|went|took|made|met|had|built|ran|spent|work|live|use|own)\b"
    r"|\b(?:my|our) (?:\w+ ){1,2}(?:is|are|was|has)\b|[았었했됐]"
)
# These lean on the sentence before them, or are only good manners, or say what comes next.
_DEPENDENT = re.compile(
    r"\W*(?:(?:it|its|that|those|these|they|he|she|both|and|but|or|so|then|which|otherwise"
    r"|for (?:example|instance)|however"
    r"|this(?= is| will| can| would| means| way)|here|yes|yeah|sure|ok|okay)\b"
    r"|그거|그건|그게|그리고|그래서|그러면|그럼|이건|이게|하지만|네\b)"
)
_MANNERS = re.compile(
    r"\b(?:thanks?|sorry|apolog\w+|glad|happy to|hope (?:this|that|these)|let me know|feel free"
    r"|sounds? (?:like|good|great)|good luck"
    r"|(?:great|good) (?:idea|question|tip|suggestion|point)s?"
    r"|as an ai)\b|감사|고마워|죄송"
)
_NARRATION = re.compile(r"^(?:(?:now|first|next),? )?(?:i'll|i will|let me|let's)\b|겠습니다")
_FIGURE = re.compile(r"\d|`")


def memory_weight(record: Record) -> float:
    return KIND_WEIGHTS[record.kind] + _PINNED * record.pinned


def by_assistant(record: Record) -> bool:
    return record.kind == "turn" and record.speaker == "assistant"


def roles(sentence: str) -> set[str]:
    plain = _plain(sentence)
    return {role for role, signs in _SIGNS.items() if signs.search(plain)}


def roles_asked(focus: str) -> set[str]:
    """The roles that a focus such as "decisions and open questions" names."""
    return {role for role, (_, names, _) in _ROLES.items() if re.search(names, focus.lower())}


def sentence_weight(record: Record, sentence: str, words: int, centrality: float) -> float:
    """`words` counts those that name something; `centrality`, up to 1, is how typical they are."""
    plain = _plain(sentence)
    question = plain.endswith(("?", "？"))
    found = roles(sentence)
    if by_assistant(record):
        found.discard("correction")  # From an assistant, "never do this" is advice.
    bonus = sorted((_ROLES[role][2] for role in found), reverse=True)
    weight: float = 0.5 + 0.5 * centrality + 0.15 * bool(_FIGURE.search(sentence))
    weight += (0.4 if question else 0.7 + 0.3 * centrality) * sum(
        b / 2**rank for rank, b in enumerate(bonus)
    )
    weight += -0.1 if question else 0.3 * bool(_OWN_FACT.search(plain))
    weight *= min(1, (words + 2 * len(found)) / 4) * math.sqrt(min(1, 200 / len(sentence)))
    if _DEPENDENT.match(plain):
        weight *= 0.8 if found else 0.5
    if _MANNERS.search(plain) or (by_assistant(record) and _NARRATION.search(plain)):
        weight *= 0.7 if found else 0.3
    if record.kind == "summary":
        return weight * _SUMMARY_VOICE
    return weight * _ASSISTANT_VOICE if by_assistant(record) else weight


def _plain(sentence: str) -> str:
    return sentence.lower().replace("’", "'")
