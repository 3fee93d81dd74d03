{{- define "kubelore.postgresql.container" -}}
image: {{ .Values.postgresql.image | quote }}
# The timeout frees the locks of a pod whose node vanished in the middle of a transaction.
args: [postgres, -c, max_connections=200, -c, idle_in_transaction_session_timeout=60s, -c, jit=off]
ports:
  - {name: postgresql, containerPort: 5432}
env:
  - {name: POSTGRES_USER, value: kubelore}
  - {name: POSTGRES_DB, value: kubelore}
  - name: POSTGRES_PASSWORD
    valueFrom: {secretKeyRef: {name: {{ include "kubelore.name" . }}-postgresql, key: password}}
  # A folder below the mount, since PostgreSQL must own its data folder.
  - {name: PGDATA, value: /var/lib/postgresql/pgdata}
volumeMounts:
  - {name: data, mountPath: /var/lib/postgresql}
  - {name: socket, mountPath: /var/run/postgresql}
  - {name: shm, mountPath: /dev/shm}
readinessProbe:
  # Over TCP: while the image sets up a new database, a server runs that listens on the socket only.
  exec: {command: [pg_isready, --quiet, --host, 127.0.0.1, --username, kubelore]}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 5
{{- end -}}

{{- define "kubelore.postgresql.spec" -}}
automountServiceAccountToken: false
volumes:
  - {name: socket, emptyDir: {}}
  - {name: shm, emptyDir: {medium: Memory}}
  {{- if not .Values.postgresql.persistence.enabled }}
  - {name: data, emptyDir: {}}
  {{- end }}
{{- end -}}

{{- if not .Values.database.existingSecret }}
{{- $this := list . "postgresql" }}
{{- $container := include "kubelore.postgresql.container" . }}
{{- $spec := include "kubelore.postgresql.spec" . -}}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "kubelore.metadata" $this | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ include "kubelore.name" . }}-postgresql
  selector:
    matchLabels: {{- include "kubelore.selector" $this | nindent 6 }}
  template: {{- include "kubelore.pod" (dict "root" . "component" "postgresql" "values" .Values.postgresql "container" $container "spec" $spec) | nindent 4 }}
  {{- with .Values.postgresql.persistence }}
  {{- if .enabled }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .size }}}}
        {{- with .storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
  {{- end }}
---
# Not headless: with no pod ready, a cluster IP refuses connections at once, and no resolver caches its absence.
apiVersion: v1
kind: Service
metadata: {{- include "kubelore.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "kubelore.selector" $this | nindent 4 }}
  ports:
    - {name: postgresql, port: 5432, targetPort: postgresql}
{{- end }}
