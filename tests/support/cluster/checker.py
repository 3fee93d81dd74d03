"""Compare what the clients of traffic.py were told with what the database holds."""

import base64
import hmac
import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.support.cluster.release import NAMESPACE
from tests.support.cluster.traffic import CANARY, RISKY, TOOLS

from kubelore.jsontext import canonical

PROCESSORS = 2


@dataclass(frozen=True)
class Evidence:
    entities: list
    """The live ones."""
    jobs: list
    checkpoints: list
    links: list
    states: list
    """The states that lessons had at earlier versions. Each is stored on the last version that had it."""
    assignments: list
    cells: list
    """For each cell of an experiment, its total, and the number of units that are marked as counted in it."""
    texts: dict
    """Everything that a place holds, by the name of the place."""
    hash_key: bytes

    def hash_of(self, subject):
        return hmac.new(self.hash_key, canonical(["subject", subject]).encode(), "sha256").hexdigest()


def gather(release, tenant):
    with release.model() as model:
        sent = model.get("/requests").text
    texts = {"the database": release.dump(), "the model's requests": sent, "the logs": release.logs()}
    (key,) = release.cluster.get(NAMESPACE, "secret", "kubelore-hash-key")["data"].values()
    return Evidence(**tables(release, tenant), texts=texts, hash_key=base64.b64decode(key))


def tables(release, tenant):
    """In one statement, so that they agree although background work goes on."""
    here = f"namespace = '{tenant.name}'"
    totals = f"SELECT key AS cell, value::int AS total FROM experiments, jsonb_each(totals) WHERE {here}"
    units = f"SELECT cell, count(*) AS units FROM assignments WHERE {here} AND cell IS NOT NULL GROUP BY cell"
    queries = {
        "entities": "SELECT seq, id, type, source, content, support, successes, failures, state "
        f"FROM entities WHERE {here} AND deleted_at IS NULL",
        "jobs": f"SELECT id, state, error, trace_id, work IS NOT NULL AS has_work FROM jobs WHERE {here}",
        "checkpoints": f"SELECT source FROM checkpoints WHERE {here}",
        "links": f"SELECT DISTINCT entity_seq, source FROM links WHERE {here}",
        "states": "SELECT id, versions.version, coalesce(standing->>'state', 'live') AS state "
        f"FROM versions JOIN entities ON seq = entity_seq WHERE {here} AND standing IS NOT NULL ORDER BY 2",
        "assignments": f"SELECT subject_hash, unit, withheld, success FROM assignments WHERE {here}",
        "cells": f"SELECT * FROM ({totals}) totals FULL JOIN ({units}) units USING (cell)",
    }
    columns = (f"(SELECT coalesce(json_agg(r), '[]') FROM ({query}) r) AS {name}" for name, query in queries.items())
    return release.rows(f"SELECT {', '.join(columns)}")[0]


def told(record, action, status=200):
    return [line for line in record if line["action"] == action and line["status"] == status]


def lasting(record, lines):
    """Leave out what belongs to a subject whose erasure was asked for, whether or not that was acknowledged."""
    erased = {line["subject"] for line in record if line["action"] == "erase"}
    return [line for line in lines if line["subject"] not in erased]


def lost_writes(record, evidence):
    stored = {entity["id"]: entity["content"] for entity in evidence.entities}
    for line in lasting(record, told(record, "write")):
        if line["mark"] not in stored.get(line["reply"]["updates"][0]["id"], ""):
            yield f"the acknowledged write {line['mark']} is not there"


def lost_jobs(record, evidence):
    jobs = {job["id"]: job for job in evidence.jobs}
    learned = {checkpoint["source"] for checkpoint in evidence.checkpoints}
    for line in lasting(record, told(record, "report", 202)):
        job = jobs.get(line["reply"]["job_id"], {"state": "missing"})
        failed_visibly = job["state"] == "failed" and job["error"] and job["has_work"]
        if not (failed_visibly or (job["state"] == "succeeded" and line["mark"] in learned)):
            yield f"the accepted job of {line['mark']} is {job['state']}, and neither committed nor failed visibly"
    for line in lasting(record, told(record, "report")):
        if line["mark"] not in learned:
            yield f"the acknowledged report {line['mark']} was not committed"


def lost_traces(record, evidence):
    learned = {checkpoint["source"] for checkpoint in evidence.checkpoints}
    failed_visibly = {job["trace_id"] for job in evidence.jobs if job["state"] == "failed" and job["has_work"]}
    for mark in {line["mark"] for line in told(record, "trace")} - learned - failed_visibly:
        yield f"the acknowledged trace {mark} was neither committed nor failed visibly"


def not_once(record, evidence):
    """Each run is committed whole or not at all, and counts once for the lesson that it teaches."""
    checkpoints = Counter(checkpoint["source"] for checkpoint in evidence.checkpoints)
    runs = Counter(entity["source"] for entity in evidence.entities if entity["type"] == "trajectory")
    reports = lasting(record, [line for line in record if line["action"] in ("report", "trace")])
    for mark in {line["mark"] for line in reports}:
        if (checkpoints[mark], runs[mark]) not in ((0, 0), (PROCESSORS, 1)):
            yield f"the run {mark} has {checkpoints[mark]} checkpoints and {runs[mark]} entities"
    for tool in TOOLS:
        taught = {line["mark"] for line in reports if line["tool"] == tool and checkpoints[line["mark"]]}
        lessons = [
            entity for entity in evidence.entities if entity["type"] == "guideline" and tool in entity["content"]
        ]
        sources = {link["source"] for link in evidence.links for each in lessons if link["entity_seq"] == each["seq"]}
        support = [lesson["support"] for lesson in lessons]
        if support != ([len(taught)] if taught else []) or sources != taught:
            yield f"{len(taught)} runs taught about {tool}; support is {support}, from {len(sources)} sources"


def unredacted(record, evidence):
    for place, text in {**evidence.texts, "the replies": json.dumps([line["reply"] for line in record])}.items():
        if CANARY in text:
            yield f"an address is in {place}"


def lost_holds(record, evidence):
    live = {entity["id"] for entity in evidence.entities}
    yield from (
        f"the held entity {line['entity']} is gone" for line in told(record, "hold") if line["entity"] not in live
    )


def not_erased(record, evidence):
    for erasure in told(record, "erase"):
        own = [line for line in record if line.get("subject") == erasure["subject"] and "mark" in line]
        # A request that the client gave up on may have arrived after the erasure, and is then new data.
        if any(line["reply"].get("error") == "TimeoutError" for line in own):
            continue
        # A run's mark is also its trace id, which the audit log may keep, so the text around it is what must go.
        traces = [erasure["subject"], *(f"ooking {line['mark']}" for line in own)]
        if not erasure["reply"]["complete"] or any(trace in evidence.texts["the database"] for trace in traces):
            yield f"the erased subject {erasure['subject']} is still in the database"


def recalls(record):
    """Those that this version answered. Release 0.1.0 knows neither states nor arms, and does not say `withheld`."""
    return [line for line in told(record, "recall") if "withheld" in line["reply"]]


def servings(record):
    return [(line, entity) for line in recalls(record) for entity in line["reply"]["entities"]]


def barred(record):
    """By entity, each time at which a client had been told that a version of it was pending or rejected."""
    seen = [(line, entity) for line in told(record, "list") for entity in line["reply"]["entities"]]
    found = defaultdict(list)
    for line, entity in seen + [(line, line["reply"]) for line in told(record, "review")]:
        if entity["state"] != "live":
            found[entity["id"]].append((line["ended"], entity["version"]))
    return found


def unapproved(record, evidence):
    """No recall serves a version that was not live, or a lesson that is known to wait and that nobody has approved."""
    bars, approvals, earlier = barred(record), defaultdict(list), defaultdict(list)
    for line in record:
        if line["action"] == "review" and line["state"] == "live" and line["status"] not in (404, 409):
            approvals[line["entity_id"]].append(line)
    for row in evidence.states:
        earlier[row["id"]].append(row)
    present = {entity["id"]: entity["state"] for entity in evidence.entities}
    for line, entity in servings(record):
        name, version = entity["id"], entity["version"]
        stored = next((row["state"] for row in earlier[name] if row["version"] >= version), present.get(name, "live"))
        if {stored, entity["state"]} != {"live"}:
            yield f"version {version} of {name} was served as {entity['state']}, and is stored as {stored}"
        # An approval names the version that it is for, so a late one cannot undo a later rejection.
        waiting = [at for ended, at in bars[name] if ended < line["started"]] + [1] * (RISKY in str(entity["content"]))
        approved = [each["version"] for each in approvals[name] if each["started"] < line["ended"]]
        if max(waiting, default=0) > max(approved, default=0):
            yield f"{name} was served, although its version {max(waiting)} was pending or rejected and not approved"


def changed_arms(record, evidence):
    """A subject is told one arm, which is the one in the database, and is given no lesson if that is withheld."""
    arms = defaultdict(set)
    for line in recalls(record):
        if line["widened"] and line.get("subject"):
            arms[evidence.hash_of(line["subject"])].add(line["reply"]["withheld"])
        learned = [each for each in line["reply"]["entities"] if (each["provenance"] or {}).get("plugin")]
        if line["reply"]["withheld"] and learned:
            yield f"{line.get('subject')} is in the withheld arm, and was served {learned[0]['id']}"
    for row in evidence.assignments:
        arms[row["subject_hash"]].add(row["withheld"])
    yield from (f"the subject {subject} was in both arms" for subject, its in arms.items() if len(its) > 1)


def miscounted_outcomes(record, evidence):
    """A run counts once for each lesson that it was given, by its latest outcome."""
    said, given = defaultdict(list), defaultdict(list)
    for line in record:
        if line["action"] == "outcome":
            said[line["run"]].append(line)
    for line, entity in servings(record):
        if line.get("run") in said:
            given[entity["id"]].append(said[line["run"]])
    for entity in evidence.entities:
        runs, counted = given[entity["id"]], entity["successes"] + entity["failures"]
        acknowledged = [lines for lines in runs if told(lines, "outcome")]
        if not len(acknowledged) <= counted <= len(runs):
            yield f"{entity['id']} has {counted} outcomes from {len(runs)} runs, {len(acknowledged)} acknowledged"
        for column, success in (("successes", True), ("failures", False)):
            if entity[column] > (most := sum(success in possible_outcomes(lines) for lines in runs)):
                yield f"{entity['id']} has {entity[column]} {column}, and at most {most} of its runs ended so"


def possible_outcomes(lines):
    """The last that was acknowledged, or one that got no such reply and may have taken effect later."""
    unsure = [line for line in lines if line["status"] != 200]
    return {line["success"] for line in unsure + told(lines, "outcome")[-1:]}


def miscounted_units(record, evidence):
    """A subject counts once in an experiment, however many runs and outcomes they have."""
    units = [row for row in evidence.assignments if row["unit"]]
    for subject, times in Counter(row["subject_hash"] for row in units).items():
        if times > 1:
            yield f"the subject {subject} is {times} units"
    for row in evidence.cells:
        if row["total"] != row["units"]:
            yield f"the cell {row['cell']} has a total of {row['total']}, and {row['units']} units"
    judged = {line["run"] for line in record if line["action"] == "outcome"}
    for withheld in (False, True):
        runs = [line for line in recalls(record) if line.get("run") in judged and line["reply"]["withheld"] == withheld]
        counted = sum(row["withheld"] == withheld and row["success"] is not None for row in units)
        if counted > (subjects := len({line["subject"] for line in runs})):
            yield f"an arm has {counted} outcomes from {subjects} subjects"


def wrong_answers(record, evidence):
    """Under faults a request may get no reply, or be told to try again. It is never told something false."""
    expected = {"report": {200, 202, 502}, "delete_held": {409}, "hold": {200, 404}, "review": {200, 404, 409}}
    for line in record:
        if line["status"] not in {0, 429, 503, *expected.get(line["action"], {200})}:
            yield f"{line['action']} was answered with {line['status']}: {line['reply']}"


CHECKS = (
    lost_writes, lost_jobs, lost_traces, not_once, unredacted, lost_holds, not_erased, unapproved, changed_arms,
    miscounted_outcomes, miscounted_units, wrong_answers,
)  # fmt: skip


def violations(record, evidence):
    return {check.__name__: found for check in CHECKS if (found := list(check(record, evidence)))}
