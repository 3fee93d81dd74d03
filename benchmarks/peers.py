"""The systems that Kubelore is compared with. Each runs in a process and an environment of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from kubelore.llm.embedders import open_embedder
from kubelore.settings import Settings


class Peer:
    """A script in a peer's environment, which answers each line of JSON on its input with one on its output."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, command: str, **arguments: Any) -> Any:
        print(json.dumps({"command": command, **arguments}), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise RuntimeError(f'the peer ended during "{command}"; its error is above')
        return json.loads(line)


@dataclass(frozen=True)
class Product:
    name: str
    requirements: tuple[str, ...]
    least_python: tuple[int, int]
    folder: str
    """Of its environment, in the user's cache folder."""
    variable: str
    """Names an interpreter to use instead."""

    @contextmanager
    def running(self, script: Path, *arguments: str, **variables: str) -> Iterator[Peer]:
        command, pipes = [self.python(), script, *arguments], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        # Two builds of one version can differ by a quarter, so the whole of `sys.version` is compared.
        theirs = subprocess.check_output([command[0], "-c", "import sys; print(sys.version)"], text=True).strip()
        if theirs != sys.version:
            print(f"{self.name} runs on another Python, {theirs}, which skews its ratios.", file=sys.stderr)
        with _offline() as environment, subprocess.Popen(command, text=True, env=environment | variables, **pipes) as p:
            yield Peer(p)

    def python(self) -> str:
        """The environment is made on first use."""
        if given := os.environ.get(self.variable):
            return given
        home = user_cache_path("kubelore") / self.folder
        if not (home / "installed").exists():
            print(f"Installing {self.name} into {home}.", file=sys.stderr)
            self._install(home)
            (home / "installed").touch()
        return str(home / "bin" / "python")

    def _install(self, home: Path) -> None:
        version = "{}.{}".format(*self.least_python)
        if newer := next(filter(self._is_new_enough, (sys.executable, "python3.12", "python3.13")), None):
            subprocess.run([newer, "-m", "venv", "--clear", home], check=True)
        elif shutil.which("micromamba"):
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", home, "--channel", "conda-forge"]
            subprocess.run([*create, f"python={version}", "pip"], check=True, stdout=sys.stderr)
        else:
            sys.exit(f"{self.name} needs Python {version}: put that or micromamba on PATH, or set {self.variable}.")
        install = [home / "bin" / "python", "-m", "pip", "install", "--quiet", *self.requirements]
        subprocess.run(install, check=True, stdout=sys.stderr)

    def _is_new_enough(self, python: str) -> bool:
        """It has to be run: a version manager puts a name on PATH even for a version that is not selected."""
        check = [python, "-c", f"import sys; assert sys.version_info >= {self.least_python}"]
        return bool(shutil.which(python)) and subprocess.run(check, capture_output=True).returncode == 0


# A later version may stop loading a model from the folder that `_offline` makes.
_FASTEMBED = "fastembed==0.10.0"
EVOLVE = Product(
    "altk-evolve",
    ("altk-evolve[pgvector,hooks,pii-regex,secrets]==1.7.1", _FASTEMBED),
    (3, 12),
    "peer-1.7.1",
    "KUBELORE_PEER_PYTHON",
)
# Without its optional spaCy, which would slow it, and would download a model.
MEM0 = Product(
    "Mem0",
    ("mem0ai==2.2.1", _FASTEMBED, "psycopg[binary,pool]", "pgvector"),
    (3, 10),
    "mem0-2.2.1",
    "KUBELORE_MEM0_PYTHON",
)


@contextmanager
def _offline() -> Iterator[dict[str, str]]:
    """Variables that keep a peer offline, and give it the fp32 weights of the model that Kubelore uses."""
    embedder = open_embedder(Settings(embedder_precision="float32"), Settings.model_fields["embedder"].default)
    embedder.fetch()
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "fast-all-MiniLM-L6-v2")
        model.mkdir()
        for file in (*embedder.folder.glob("*.json"), embedder.folder / "onnx" / "model.onnx"):
            (model / file.name).symlink_to(file)
        yield os.environ | {
            "FASTEMBED_CACHE_PATH": scratch,
            "EVOLVE_SQLITE_PATH": f"{scratch}/catalog.db",
            "MEM0_DIR": scratch,
            "MEM0_TELEMETRY": "False",
            "HF_HUB_OFFLINE": "1",
            "PYTHONWARNINGS": "ignore::FutureWarning",
            "ORT_DISABLE_TELEMETRY": "1",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "EVOLVE_OTEL_ENABLED": "false",
            "OTEL_SDK_DISABLED": "true",
            # A script's folder would otherwise come first on its path, where a benchmark can hide a package.
            "PYTHONSAFEPATH": "1",
            "PYTHONPATH": str(Path(__file__).parents[1]),
        }
