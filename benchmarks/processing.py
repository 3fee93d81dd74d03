"""Learning from a trajectory: its CPU and prompts beside the peer's, and a worker's throughput on a slow model."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from hack.model_server import prompt_of
from tests.support.driving import call, listed

from benchmarks.harness import GOVERNED, Bench, Row
from benchmarks.peers import EVOLVE
from benchmarks.processing_workload import trajectory
from benchmarks.timing import RUNS, Figure, repeated
from kubelore.api.trajectories import ENQUEUE_TRAJECTORY, LIST_JOBS, PROCESS_TRAJECTORY
from kubelore.engine import Engine
from kubelore.resources.compiler import compile_spec
from kubelore.settings import ModelAlias, Settings
from kubelore.store.jobs import jobs

ROOT = Path(__file__).parents[1]
PROFILE = {"processors": [{"id": "guidelines", "plugin": "kubelore.guidelines"}]}
STREAK = 10
MODEL_SECONDS = 2
WAVES = 5


def run(bench: Bench) -> Iterator[Row]:
    yield from beside_the_release(bench)
    with scripted_model() as model:
        yield from beside_the_peer(bench, model)
        every = os.cpu_count()
        for concurrency, cores in [(8, every)] if bench.quick else [(8, every), (64, 1), (64, every)]:
            yield one_worker(bench, model, concurrency, cores)


def beside_the_release(bench: Bench, embedder: str = Settings.model_fields["embedder"].default) -> Iterator[Row]:
    """Each side has a process of its own. The release comes from Git, and its built-in plan has no procedures."""
    version, commit = (ROOT / "tests/cluster/last-release").read_text().split()
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
        # The release embeds with a library that this version does without.
        install = ["install", "--quiet", "--constraint", "requirements.lock", "--target", "runtime", "fastembed"]
        subprocess.run([sys.executable, "-m", "pip", *install], cwd=release, check=True, stdout=sys.stderr)
        rounds = [[_report_cpu(bench, root, embedder) for root in (ROOT, Path(release))] for _ in range(RUNS)]
    for lessons in ("new", "known"):
        ours, theirs = (1 / Figure(each[lessons] for each in side) for side in zip(*rounds, strict=True))
        work = f"Reports a CPU-second, built-in plan, {lessons} lessons"
        ratio, reference = ours / theirs, f"{version}: {theirs.ranged('.0f', '')}"
        yield Row(work, ours.ranged(".0f", ""), reference, ratio.ranged(".2f"), "2 times", ratio >= 2)


def _report_cpu(bench: Bench, root: Path, embedder: str) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(root / "runtime"), "PYTHONSAFEPATH": "1"}
    with bench.database() as url:
        command = [sys.executable, ROOT / "benchmarks/processing_reports.py", url, json.dumps(GOVERNED), embedder]
        return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


@contextmanager
def scripted_model() -> Iterator[httpx.Client]:
    """In a process of its own, so that its CPU counts for neither side."""
    command = [sys.executable, "-m", "benchmarks.processing_workload", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with httpx.Client(base_url=process.stdout.readline().strip().removesuffix("/v1")) as client:
                yield client
        finally:
            process.terminate()


@contextmanager
def learner(bench: Bench, model: httpx.Client, **settings) -> Iterator[Engine]:
    alias = ModelAlias(model="openai/gpt-4o", api_base=str(model.base_url.join("/v1")))
    with bench.database() as url, bench.engine(url, models={"default": alias}, **settings) as engine:
        engine.apply([("bench", "default", compile_spec("ProcessingProfile", PROFILE, tenant="bench"))])
        yield engine


def prompts_sent(model: httpx.Client) -> list[str]:
    """Since it was last asked."""
    prompts = [prompt_of(request) for request in model.get("/requests").json()]
    model.post("/reset")
    return prompts


def beside_the_peer(bench: Bench, model: httpx.Client) -> Iterator[Row]:
    variables = {"OPENAI_BASE_URL": str(model.base_url.join("/v1")), "OPENAI_API_KEY": "none"}
    script = Path(__file__).with_name("processing_peer.py")
    with learner(bench, model) as engine, bench.database() as url, EVOLVE.running(script, url, **variables) as peer:

        def ours(runs: list[dict]) -> float:
            for each in runs:
                call(engine, PROCESS_TRAJECTORY, namespace_id="bench", trajectory=each)
            engine.runtime.deferred.flush()
            return time.process_time()

        def theirs(runs: list[dict]) -> float:
            return peer.ask("process", trajectories=runs)["cpu"]

        cpu, prompts, turns = {ours: [], theirs: []}, {ours: [], theirs: []}, 1 + RUNS
        for turn in range(turns):
            for side in (ours, theirs):
                before = side([])
                after = side([trajectory(turn * STREAK + number) for number in range(STREAK)])
                sent = prompts_sent(model)
                if turn:  # The first turn warms up, and stores neighbours for conflict resolution.
                    cpu[side].append((after - before) / STREAK)
                    prompts[side].append(sent)
        stored = len(listed(engine, namespace_id="bench", type="guideline"))
        assert stored == peer.ask("process", trajectories=[])["stored"] == 3 * turns * STREAK, "the work differed"

    mine, peers = (Figure(cpu[side]) / 1e-3 for side in (ours, theirs))
    yield _halved("Processing, instant model: CPU a trajectory", mine, peers, " ms")
    mine, peers = (Figure(sum(map(len, sent)) / STREAK for sent in prompts[side]) for side in (ours, theirs))
    calls = " and ".join(f"{sum(map(len, prompts[side])) / (RUNS * STREAK):g}" for side in (ours, theirs))
    yield _halved(f"Prompt characters a trajectory ({calls} calls)", mine, peers, "")


def _halved(work: str, mine: Figure, peers: Figure, unit: str) -> Row:
    share, reference = mine / peers, f"{EVOLVE.name}: {peers.ranged(',.0f', unit)}"
    return Row(work, mine.ranged(",.0f", unit), reference, share.ranged(".2f", " of it"), "at most 0.5", share <= 0.5)


def one_worker(bench: Bench, model: httpx.Client, concurrency: int, cores: int) -> Row:
    rates = repeated(lambda _: _draining(bench, model, concurrency, cores))
    limit = min(("concurrency", "CPU"), key=rates.get)
    share = rates["reached"] / rates[limit]
    return Row(
        f"Processing, model at {MODEL_SECONDS} s a call, concurrency {concurrency}, {cores} of {os.cpu_count()} cores",
        rates["reached"].ranged(".2f", " runs/s"),
        f"its {limit} allows {rates[limit]:.2f}",
        share.ranged(".0%", ""),
        "at least 85%",
        share >= 0.85,
    )


def _draining(bench: Bench, model: httpx.Client, concurrency: int, cores: int) -> dict[str, float]:
    """The runs a second that a worker reaches, and that its concurrency and its CPU would allow."""
    count = WAVES * concurrency
    with learner(bench, model, worker_concurrency=concurrency) as engine, _confined(cores):
        for number in range(STREAK):
            call(engine, PROCESS_TRAJECTORY, namespace_id="bench", trajectory=trajectory(count + number))
        with Engine(engine.settings.model_copy(update={"worker_concurrency": 0})) as receiver:
            for number in range(count):
                call(receiver, ENQUEUE_TRAJECTORY, namespace_id="bench", trajectory=trajectory(number))
        prompts_sent(model)
        model.post("/delay", json={"seconds": MODEL_SECONDS})
        began, cpu_before = time.perf_counter(), time.process_time()
        engine.start()
        while _unfinished(engine):
            time.sleep(0.1)
        took, cpu = time.perf_counter() - began, time.process_time() - cpu_before
        succeeded = call(engine, LIST_JOBS, state="succeeded", limit=1_000).jobs
        assert len(succeeded) == count, "some jobs failed"
    waited = len(prompts_sent(model)) * MODEL_SECONDS / concurrency
    return {"reached": count / took, "concurrency": count / waited, "CPU": count / (cpu / cores)}


@contextmanager
def _confined(cores: int) -> Iterator[None]:
    """Hold this process to some cores, as a pod's limit would. PostgreSQL and the model may still use them all."""

    def allow(chosen: Collection[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), chosen)

    every = sorted(os.sched_getaffinity(0))
    allow(every[:cores])
    try:
        yield
    finally:
        allow(every)


def _unfinished(engine: Engine) -> bool:
    with engine.database.read() as conn:
        return any(count for _, count, _ in jobs.backlog(conn))
