"""Topics, with the real model and without one."""

import re
from datetime import timedelta

import pytest

from memnest_mcp.system import times
from memnest_mcp.tree.nodes import Caller
from memnest_mcp.tree.topics import parts
from tests.support import git_repository

SUBJECTS = {
    "invoices": [
        "The invoices are numbered per tenant and never reused.",
        "Tax on an invoice is rounded per line.",
        "A cancelled invoice gets a credit note.",
        "Overdue invoices trigger a payment reminder after a week.",
        "Customers download their invoices as PDF.",
    ],
    "Kubernetes": [
        "We drain Kubernetes nodes one at a time.",
        "Pods on Kubernetes must declare memory limits.",
        "The Kubernetes ingress terminates TLS for the cluster.",
        "Helm installs everything that runs on Kubernetes.",
        "Upgrade the Kubernetes control plane before the nodes.",
    ],
    "배송": [
        "배송은 평일 오후 두 시까지 접수된 건만 당일에 나간다.",
        "제주 지역 배송에는 추가 요금이 붙는다.",
        "배송이 시작되면 택배 송장을 문자로 보낸다.",
        "냉동 식품의 배송을 금요일에는 받지 않는다.",
        "택배사가 배송을 마치면 웹훅이 온다.",
    ],
}
FONTS = [
    "The fonts are served from our own domain.",
    "Subset the fonts to the glyphs that the site uses.",
    "Preload the fonts for headings only.",
]


def topics(show):
    return {m[1]: int(m[2]) for m in re.finditer(r"^- (.+?) \((\d+)", show("topics"), re.MULTILINE)}


@pytest.fixture
def subjects(save):
    return {name: [save(text) for text in texts] for name, texts in SUBJECTS.items()}


@pytest.mark.parametrize("embedded", [False, True])
def test_topics_have_their_subjects_names_and_records(nest, show, subjects, embedded):
    if embedded:
        nest.warm()
    assert topics(show) == dict.fromkeys(SUBJECTS, 5)
    for name, records in subjects.items():
        listed = re.findall(r"^- \[(\w+)\]", show(f"topic:{name.upper()}"), re.MULTILINE)
        assert sorted(listed) == sorted(record.id for record in records)


def test_meaning_files_a_memory_that_shares_no_word_or_language(warm_nest, show, subjects, save):
    warm_nest.warm()
    parcel = save("Couriers deliver parcels to remote islands within three days.")
    warm_nest.services.tree.refresh()  # Before it has a vector.
    warm_nest.warm()
    assert parcel.id in show("topic:배송")
    focused = show("root", focus="billing documents", searcher=lambda: warm_nest.services.searcher)
    assert focused.partition("topic:NAME)\n")[2].startswith("- invoices")


def test_old_topics_stay_while_a_new_subject_gets_its_own(nest, show, subjects, save):
    assert topics(show) == dict.fromkeys(SUBJECTS, 5)
    for text in FONTS:
        save(text)
        nest.services.tree.refresh()
    save("Draft invoices have no number yet.")
    assert topics(show) == {"invoices": 6, "Kubernetes": 5, "배송": 5, "fonts": 3}


def test_a_topic_keeps_its_name_and_summary_when_all_are_drawn_again(nest, show, subjects, save):
    nest.services.tree.refresh()
    nest.summarize("topic:invoices", "Billing rules.", Caller())
    for n in range(20):
        save(f"The sensors of the greenhouse report {n} times.")
    assert set(SUBJECTS) < set(topics(show))
    assert "(agent-written) Billing rules." in show("topic:invoices")


def test_a_topic_keeps_its_summary_when_its_records_get_vectors(nest, show, subjects):
    nest.services.tree.refresh()
    nest.summarize("topic:invoices", "Billing rules.", Caller())
    nest.warm()
    assert "(agent-written) Billing rules." in show("topic:invoices")


def test_a_tag_can_name_a_topic(show, subjects, save):
    for text in (
        "Page whoever is listed.",
        "Swap shifts on Mondays.",
        "Escalate after ten minutes.",
    ):
        save(text, tags=("on-call",))
    assert topics(show)["on-call"] == 3


def test_sessions_are_filed_too_and_a_stray_is_under_other(show, subjects, talk):
    at = times.now() - timedelta(days=1)
    talk("k8s", at, "Why are the Kubernetes pods restarting?", "The Kubernetes nodes lack memory.")
    talk("stray", at, "Write a limerick about a walrus.")
    assert "session:k8s" in show("topic:kubernetes")
    assert "session:stray" in show("topic:other")


def test_every_record_is_under_one_topic(nest, owners, subjects):
    nest.refresh_tree()
    with nest.services.tree.reading(owners) as reader:
        members = {one.name: sorted(h.id for h in reader.members(one)) for one in reader.topics}
    expected = {name: sorted(r.id for r in records) for name, records in subjects.items()}
    assert members == expected


@pytest.fixture
def product(coding, project):
    """Sessions that all sound alike, and changed these files."""
    changed = [
        *(f"shop/src/checkout/{name}.ts" for name in ("cart", "cart.test", "coupons")),
        *("shop/src/lib/mailer_smtp.ts", "shop/src/lib/mailer_queue.ts"),
        *("docs/one.md", "docs/two.md", ".github/a.yml", ".github/b.yml", "shop/src/lib/once.ts"),
    ]
    for n, path in enumerate(changed):
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).touch()
        asked = "user: Address the review comments on the PR and rerun the tests."
        coding(f"s{n}", 5 + n, asked, f"work: Edited {path}", "agent: The tests pass.")


def test_work_is_filed_by_folders_file_names_scopes_and_branches(show, coding, product):
    assert topics(show) == {"checkout": 3, "mailer": 2, "other": 5}
    for n in range(2):
        coding(f"c{n}", 2, f"work: Committed 1a2b3c{n}: fix(checkout): round to {n} cents")
        coding(f"r{n}", 2, f"work: Committed 2a2b3c{n}: docs(readme): name port {n}")
    coding("review", 1, "user: Review this.", branch="kim/ABC-12-faster-mailer")
    assert topics(show) == {"checkout": 5, "mailer": 3, "other": 7}
    assert "session:review" in show("topic:mailer") and "session:s9" in show("topic:other")


def test_a_topic_opens_by_its_folder_and_in_another_number_or_spelling(show, coding, project):
    for n, folder in enumerate(["app/db", "app/job_queue", "app/db/shards"] * 2):
        (project / folder).mkdir(parents=True, exist_ok=True)
        coding(f"s{n}", 5 + n, "user: Tidy it up.", f"work: Edited {folder}/{n}.py")
    names = {"app/db/": "db", '"db"': "db", "job queues": "job_queue", "Shard": "shards"}
    for typed, name in names.items():
        assert show(f"topic:{typed}").startswith(f"# topic:{name}:")


def test_a_longer_history_needs_more_sessions_for_a_part():
    paths = {f"s{n}": [f"{name}/{n}.go"] for n, name in enumerate(["cart", "search"] * 40)}
    paths |= {f"v{n}": ["version/stamp.go"] for n in range(3)}
    labels = {f"b{n}": "bump-version" for n in range(9)}

    def names(paths):
        return {part.name for part in parts.find(paths, labels, lambda _: True)}

    assert names(paths) == {"cart", "search"}
    assert names(dict(list(paths.items())[-9:])) == {"cart", "search", "version"}


def test_a_part_that_the_checkout_lacks_is_no_topic(project, show, product):
    git_repository(project)
    for file in project.glob("shop/src/lib/mailer*"):
        file.unlink()
    assert topics(show) == {"checkout": 3, "other": 7}


def test_a_part_opens_on_what_was_settled_there(show, coding, save, product):
    coding("s3", 8, "plan: # Queue outgoing mail\nThe SMTP relay drops bursts of over fifty.")
    lesson = save("The mailer must never run in tests.", kind="correction")
    unrelated = save("The blackmailers in the game are pirates.")
    objection = "user: No, retry each bounce after an hour."
    reply = "agent: Bounces are now retried hourly, because the relay throttles."
    edit = "work: Edited shop/src/lib/mailer_smtp.ts"
    asked = "user: Handle bounced mail.", "agent: Shall I drop bounces?"
    coding("bounces", 3, *asked, objection, edit, reply)
    coding("bounces", 2, "user: Let's go with WeasyPrint for the invoice PDFs.", "agent: Done.")
    settled, _, contents = show("topic:mailer").partition("## Contents")
    assert lesson.text in settled and unrelated.id not in settled + contents
    assert "Plan “Queue outgoing mail”: The SMTP relay drops bursts" in settled
    assert objection[6:] in settled and reply in settled and "WeasyPrint" not in settled


def test_a_summary_s_heading_renames_its_topic(nest, show, product):
    summary = nest.summarize("topic:mailer", "# Outgoing mail\nIt is queued.", Caller()).record
    assert topics(show)["Outgoing mail"] == 2 and "mailer" not in topics(show)
    assert "It is queued." in show("topic:outgoing mail") and "It is queued." in show(
        "topic:mailer"
    )
    nest.forget(summary.id)
    assert "mailer" in topics(show)
