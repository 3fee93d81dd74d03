"""A team: a Kubernetes namespace with a service account for each of the chart's roles."""

import secrets

from tests.support.cluster.release import create_namespace, resource, script_pod

from kubelore.caching import cached_property

ROLES = ("reader", "agent", "auditor", "privacy", "administrator")
URL = "http://kubelore.kubelore.svc:8080"
RECOVERIES = {"id": "recoveries", "plugin": "kubelore.recoveries"}
GUIDELINES = {"id": "guidelines", "plugin": "kubelore.guidelines", "config": {"model": "default"}}


def profile(*processors, **spec):
    return resource("ProcessingProfile", "default", processors=processors or [RECOVERIES], **spec)


def hook_set(*, name="redaction", plugin="kubelore.pii", **entry):
    return resource("HookPluginSet", name, plugins=[{"name": name, "plugin": plugin, **entry}])


def redacting(word):
    """A set that redacts one word, beside the usual personal data."""
    return hook_set(config={"customPatterns": [{"label": "CODENAME", "pattern": word}]})


def policy(*rules, schedule="0 3 1 1 *", **spec):
    return resource("RetentionPolicy", "standard", schedule=schedule, rules=rules, **spec)


def guideline_set(**rules):
    return resource("GuidelineSet", "refunds", guidelines=[{"name": k, "content": text} for k, text in rules.items()])


class Tenant:
    def __init__(self, cluster, name=None):
        self.cluster = cluster
        self.name = name or f"team-{secrets.token_hex(4)}"
        self.path = f"/api/namespaces/{self.name}"
        create_namespace(cluster, self.name)
        cluster.apply(self.name, *(each for role in ROLES for each in self._account(role)))

    def _account(self, role):
        yield {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": role}}
        yield {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {"name": role},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": f"kubelore-{role}"},
            "subjects": [{"kind": "ServiceAccount", "name": role, "namespace": self.name}],
        }

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("-n", self.name, *arguments, **options)

    def get(self, *what):
        return self.cluster.get(self.name, *what)

    def apply(self, *objects):
        self.cluster.apply(self.name, *objects)

    def wait(self, condition, *what, **options):
        self.cluster.wait(self.name, condition, *what, **options)

    def publish(self, *resources):
        """Apply resources, and wait until they are live."""
        self.apply(*resources)
        self.wait("condition=Ready", *(f"{each['kind']}/{each['metadata']['name']}" for each in resources))

    def credentials(self, role, audience="kubelore"):
        token = self.kubectl("create", "token", role, "--audience", audience, "--duration=2h").strip()
        return {"Authorization": f"Bearer {token}"}

    @cached_property
    def administrator(self):
        return self.credentials("administrator")

    def call(self, client, method, path, body=None, *, expect=200):
        """As the administrator. A path without a leading slash is below the tenant's own namespace."""
        url = path if path.startswith("/") else f"{self.path}/{path}"
        reply = client.request(method, url, json=body, headers=self.administrator)
        assert reply.status_code == expect, reply.text
        return reply.json()

    def stored(self, client, text):
        """What is left of a text once it has been written and read back."""
        written = self.call(client, "POST", "entities", {"entities": [{"type": "fact", "content": text}]})
        return self.call(client, "GET", f"entities/{written['updates'][0]['id']}")["content"]

    def start_pod(self, script, *, role, first="true"):
        """A pod named `client` that runs a shell command, and then idles for `kubectl exec`."""
        self.apply(*script_pod("client", script, ["sh", "-c", f"{first}; exec sleep infinity"], account=role))
        self.wait("condition=Ready", "pod/client")

    def remove(self):
        self.kubectl("delete", "kubelore", "--all")
        self.cluster.kubectl("delete", "namespace", self.name, "--wait=false")
