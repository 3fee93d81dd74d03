import time
from contextlib import closing

import pytest
from tests.operator.specs import hook_spec, policy_spec, profile_spec
from tests.support.driving import eventually
from tests.support.installation import SWEEP_TEMPLATE, Installation, install_crds
from tests.support.programs import free_ports

from kubelore.errors import Unavailable
from kubelore.kube.client import Kube
from kubelore.plans.configmaps import Key
from kubelore.plans.loader import Loader
from kubelore.plans.watch import WatchedPlans
from kubelore.registry import Plugins
from kubelore.settings import Settings
from kubelore_operator.controller import Controller
from kubelore_operator.reconciler import Reconciler
from kubelore_operator.settings import OperatorSettings

pytestmark = pytest.mark.apiserver


def replace_plan(cluster, name, old, new):
    config_map = cluster.kube.get(cluster.config_maps, name)
    cluster.kube.delete(cluster.config_maps, name)
    metadata = {field: config_map["metadata"][field] for field in ("name", "labels", "annotations")}
    data = {"plan.json": config_map["data"]["plan.json"].replace(old, new)}
    cluster.kube.create(cluster.config_maps, {"metadata": metadata, "data": data, "immutable": True})


def test_pods_hold_out_while_the_operator_is_down_and_it_catches_up(cluster, new_key):
    edited, remade, hooks, gone = map(
        new_key, ("ProcessingProfile", "ProcessingProfile", "HookPluginSet", "RetentionPolicy")
    )
    late, guarded = new_key("ProcessingProfile"), f"{hooks.tenant}.guarded"
    cluster.publish(late, profile_spec())
    for key, spec in {edited: profile_spec(), remade: profile_spec(), gone: policy_spec()}.items():
        cluster.publish(key, spec)
    config_map = cluster.publish(hooks, hook_spec(namespaces=[guarded]))["configMap"]
    stray = {"metadata": {"name": "stray", "labels": {"kubelore.dev/plans": "revision"}}}

    cluster.stop_operator()
    try:
        cluster.apply(edited, profile_spec("edited"))
        cluster.delete(gone)
        cluster.delete(remade)
        cluster.apply(remade, profile_spec(resolver={"model": "nope"}))
        cluster.kube.create(cluster.config_maps, stray)
        replace_plan(cluster, config_map, '"sequential"', '"disabled"')
        newcomer = cluster.watch()
        with pytest.raises(Unavailable, match="does not match its digest"):
            newcomer.current().chain(guarded)
        assert cluster.plans.current().chain(guarded).has("memory_pre_write")
    finally:
        cluster.start_operator(meanwhile=lambda: cluster.delete(late))

    eventually(lambda: not cluster.listed(cluster.config_maps, late))
    assert cluster.settled(edited)["revision"] == 2
    assert "revision" not in cluster.settled(remade, "InvalidSpec")
    eventually(
        lambda: not cluster.listed(cluster.config_maps, remade) and not cluster.listed(cluster.config_maps, gone)
    )
    assert not cluster.listed(cluster.cron_jobs, gone)
    assert not cluster.kube.get(cluster.config_maps, "stray")
    eventually(lambda: (hooks.kind, hooks.id) in newcomer.current().revisions)
    assert newcomer.current().chain(guarded).has("memory_pre_write")
    newcomer.close()


def test_deletions_that_no_watch_reports_do_not_wait_for_the_resync(apiserver, tmp_path, monkeypatch):
    monkeypatch.setattr("kubelore_operator.controller._COUNT_SECONDS", 0.05)
    install_crds(apiserver)
    with closing(Installation(apiserver, tmp_path)) as own:
        keys = [Key("ProcessingProfile", own.namespace, name) for name in "abc"]
        for key in keys:
            own.apply(key, profile_spec())
        settings = OperatorSettings(
            install_namespace=own.namespace,
            watch_namespaces=[own.namespace],
            pod_selector="role=runtime",
            sweep_template=SWEEP_TEMPLATE,
        )
        reconciler = Reconciler(own.kube, settings, Plugins())
        without_kopf = Controller(reconciler, resync_seconds=3600)
        without_kopf.start()
        try:
            for key in keys:
                own.settled(key, "WaitingForPods")
            assert not reconciler.has_missed_deletions()
            for key in keys:
                own.delete(key)
                eventually(lambda key=key: not own.listed(own.config_maps, key))
        finally:
            without_kopf.stop()


def test_a_restart_writes_nothing_when_nothing_changed(cluster, profile, hooks, policy):
    for key, spec in {profile: profile_spec(), policy: policy_spec()}.items():
        cluster.publish(key, spec)
    cluster.publish(hooks, hook_spec(plugin="kubelore.nope"), "InvalidSpec")
    cluster.process.terminate()
    assert cluster.process.wait(30) == 0
    cluster.start_operator()
    eventually(lambda: cluster.metric("kubelore_operator_reconciles_total") >= 3)
    time.sleep(0.5)
    assert cluster.metric("kubelore_operator_api_writes_total") == 0


def test_a_pod_is_not_ready_before_it_has_read_the_plans(apiserver):
    settings, (port,) = Settings(install_namespace="kubelore"), free_ports(1)
    kube = Kube(apiserver.kubeconfig_for("nowhere", "token", url=f"https://127.0.0.1:{port}"))
    plans = WatchedPlans(settings, Loader(settings, Plugins()), kube=kube)
    assert not plans._loaded.wait(0.2)
    with pytest.raises(Unavailable, match="not been read"):
        plans.current()
    plans.close()
