"""The operator as a process, on an API server with no nodes. Pods are real plan watches, with Pod objects to match."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx
import yaml
from tests.support.driving import eventually
from tests.support.programs import free_ports

from kubelore.kube.client import Collection
from kubelore.plans.loader import Loader
from kubelore.plans.watch import WatchedPlans
from kubelore.registry import Plugins
from kubelore.settings import Settings
from kubelore_operator.crds import PLURALS, resources

ROOT = Path(__file__).parents[2]
SWEEP_TEMPLATE = {"spec": {"serviceAccountName": "sweep", "containers": [{"name": "sweep", "image": "kubelore"}]}}


def install_crds(server):
    definitions = Collection("apiextensions.k8s.io/v1", "customresourcedefinitions")
    for path in sorted((ROOT / "crds").glob("*.yaml")):
        server.kube.apply(definitions, yaml.safe_load(path.read_text()), "test")
    for plural in PLURALS.values():
        eventually(lambda plural=plural: server.kube.get(Collection("kubelore.dev/v1alpha1", plural), ""))


class Installation:
    def __init__(self, server, folder):
        self.server, self.kube, self.folder = server, server.kube, folder
        self.namespace = server.namespace("kubelore")
        self.ports = dict(zip(("metrics", "health", "webhook"), free_ports(3), strict=True))
        self.process, self._pods = None, {}
        self.variables = {
            "KUBECONFIG": server.kubeconfig,
            "KUBELORE_INSTALL_NAMESPACE": self.namespace,
            "KUBELORE_POD_SELECTOR": "role=runtime",
            "KUBELORE_SWEEP_TEMPLATE": json.dumps(SWEEP_TEMPLATE),
            "KUBELORE_METRICS_TOKEN": "scraper",
            "KUBELORE_LISTEN_HOST": "127.0.0.1",
            **{f"KUBELORE_LISTEN_{name.upper()}": str(port) for name, port in self.ports.items()},
        }
        server.token(self.namespace, "sweep")
        self.config_maps = Collection("v1", "configmaps", self.namespace)
        self.cron_jobs = Collection("batch/v1", "cronjobs", self.namespace)
        self.jobs = Collection("batch/v1", "jobs", self.namespace)
        self.pods = Collection("v1", "pods", self.namespace)

    def start_operator(self, *, meanwhile=None):
        """`meanwhile` is called once it has reconciled something, which is about when kopf begins to watch."""
        with (self.folder / "operator.log").open("ab") as log:
            command = [sys.executable, "-m", "kubelore_operator.main"]
            self.process = subprocess.Popen(command, env=os.environ | self.variables, stdout=log, stderr=log)
        if meanwhile:
            eventually(self._has_reconciled, 120)
            meanwhile()
        eventually(self._is_healthy, 120)

    def stop_operator(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self):
        return (self.folder / "operator.log").read_text()

    def metric(self, prefix):
        url, scraper = f"http://127.0.0.1:{self.ports['metrics']}/metrics", {"Authorization": "Bearer scraper"}
        lines = httpx.get(url, headers=scraper, verify=False).raise_for_status().text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(prefix))

    def add_ready_pod(self, name):
        """The Pod object alone."""
        spec = {"containers": [{"name": "runtime", "image": "kubelore"}]}
        pod = self.kube.create(self.pods, {"metadata": {"name": name, "labels": {"role": "runtime"}}, "spec": spec})
        self.kube.merge(self.pods, f"{name}/status", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
        self._pods[name] = None
        return {"pod_name": name, "pod_uid": pod["metadata"]["uid"]}

    def add_pod(self, name, plugins=None, **options):
        self._pods[name] = self.watch(plugins, **self.add_ready_pod(name), **options)
        return self._pods[name]

    def watch(self, plugins=None, archive=None, **settings):
        chosen = Settings(install_namespace=self.namespace, **settings)
        plans = WatchedPlans(chosen, Loader(chosen, plugins or Plugins()), kube=self.kube, archive=archive)
        assert plans._loaded.wait(30)
        return plans

    def remove_pod(self, name):
        if plans := self._pods.pop(name):
            plans.close()
        self.kube.delete(self.pods, name)

    def close(self):
        self.stop_operator()
        for name in list(self._pods):
            self.remove_pod(name)

    def apply(self, key, spec):
        metadata = {"name": key.name, "namespace": key.tenant}
        body = {"apiVersion": "kubelore.dev/v1alpha1", "kind": key.kind, "metadata": metadata, "spec": spec}
        return self.kube.apply(resources(key.kind, key.tenant), body, "test")

    def get(self, key):
        return self.kube.get(resources(key.kind, key.tenant), key.name)

    def patch(self, key, patch):
        return self.kube.merge(resources(key.kind, key.tenant), key.name, patch)

    def delete(self, key):
        self.kube.delete(resources(key.kind, key.tenant), key.name)

    def settled(self, key, reason="Live"):
        """The status, once it is about the present spec and `Ready` has that reason."""

        def probe():
            item = self.get(key)
            status = item["status"]
            current = status["observedGeneration"] == item["metadata"]["generation"]
            return current and condition(status, "Ready")["reason"] == reason and status

        try:
            return eventually(probe)
        except AssertionError:
            raise AssertionError(f"not {reason}: {self.get(key)['status']}\n{self.log()[-3000:]}") from None

    def publish(self, key, spec, reason="Live"):
        self.apply(key, spec)
        return self.settled(key, reason)

    def finish(self, job):
        """As the Job controller would."""
        now = f"{datetime.now(UTC):%FT%TZ}"
        conditions = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
        status = {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}
        self.kube.merge(self.jobs, f"{job['metadata']['name']}/status", {"status": status})

    def listed(self, where, key=None):
        selector = (
            f"kubelore.dev/name={key.labels['kubelore.dev/name']},kubelore.dev/tenant={key.tenant}" if key else ""
        )
        return [item for page in self.kube.pages(where, selector) for item in page["items"]]

    def _has_reconciled(self):
        with suppress(httpx.TransportError):
            return self.metric("kubelore_operator_reconciles_total")

    def _is_healthy(self):
        assert self.process.poll() is None, self.log()
        try:
            return httpx.get(f"http://127.0.0.1:{self.ports['health']}/healthz", verify=False).is_success
        except httpx.TransportError:
            return False


def condition(status, name):
    return next((each for each in status.get("conditions", ()) if each["type"] == name), None)
