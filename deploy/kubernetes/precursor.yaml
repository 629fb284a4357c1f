# The three roles, for a Kafka and a ClickHouse that you already have. Build the image from the Dockerfile,
# push it, and put its name below. Then make the secret, and apply this file:
#
#   kubectl create secret generic precursor --from-literal=write-token=… --from-literal=read-token=… \
#     --from-literal=clickhouse-password=…
apiVersion: v1
kind: ConfigMap
metadata: { name: precursor }
data:
  PRECURSOR_KAFKA: kafka:9092
  PRECURSOR_CLICKHOUSE: http://clickhouse:8123/precursor
  PRECURSOR_CLICKHOUSE_USER: precursor
  PRECURSOR_CLICKHOUSE_PASSWORD_FILE: /secrets/clickhouse-password
  PRECURSOR_WRITE_TOKEN_FILE: /secrets/write-token
  PRECURSOR_READ_TOKEN_FILE: /secrets/read-token
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: precursor-ingest }
spec:
  replicas: 2
  selector: { matchLabels: &ingest { app.kubernetes.io/name: precursor, app.kubernetes.io/component: ingest } }
  template:
    metadata: { labels: *ingest }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      volumes: [{ name: secrets, secret: { secretName: precursor } }]
      containers:
        - name: precursor
          image: precursor:0.1.0
          args: [serve, --role, ingest]
          envFrom: [{ configMapRef: { name: precursor } }]
          ports: [{ name: http, containerPort: 9480 }]
          volumeMounts: [{ name: secrets, mountPath: /secrets, readOnly: true }]
          livenessProbe: { httpGet: { path: /-/healthy, port: http }, timeoutSeconds: 10, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: '/-/ready', port: http }, timeoutSeconds: 5 }
          resources: { requests: { cpu: 250m, memory: 1Gi }, limits: { memory: 1Gi } }
          securityContext:
            { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: precursor-ingest, labels: { app.kubernetes.io/name: precursor } }
spec:
  selector: { app.kubernetes.io/name: precursor, app.kubernetes.io/component: ingest }
  ports: [{ name: http, port: 9480, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: precursor-processor }
spec:
  replicas: 2
  # Processors of two releases must not run together. Events wait on the topic meanwhile.
  strategy: { type: Recreate }
  selector: { matchLabels: &processor { app.kubernetes.io/name: precursor, app.kubernetes.io/component: processor } }
  template:
    metadata: { labels: *processor }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      volumes: [{ name: secrets, secret: { secretName: precursor } }]
      containers:
        - name: precursor
          image: precursor:0.1.0
          args: [serve, --role, processor]
          envFrom: [{ configMapRef: { name: precursor } }]
          env: [{ name: NODE_OPTIONS, value: --max-old-space-size=2560 }]
          ports: [{ name: http, containerPort: 9480 }]
          volumeMounts: [{ name: secrets, mountPath: /secrets, readOnly: true }]
          livenessProbe: { httpGet: { path: /-/healthy, port: http }, timeoutSeconds: 10, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: '/-/ready', port: http }, timeoutSeconds: 5 }
          resources: { requests: { cpu: 250m, memory: 3Gi }, limits: { memory: 3Gi } }
          securityContext:
            { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: precursor-processor, labels: { app.kubernetes.io/name: precursor } }
spec:
  selector: { app.kubernetes.io/name: precursor, app.kubernetes.io/component: processor }
  ports: [{ name: http, port: 9480, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: precursor-api }
spec:
  replicas: 2
  selector: { matchLabels: &api { app.kubernetes.io/name: precursor, app.kubernetes.io/component: api } }
  template:
    metadata: { labels: *api }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      volumes: [{ name: secrets, secret: { secretName: precursor } }]
      containers:
        - name: precursor
          image: precursor:0.1.0
          args: [serve, --role, api]
          envFrom: [{ configMapRef: { name: precursor } }]
          ports: [{ name: http, containerPort: 9480 }]
          volumeMounts: [{ name: secrets, mountPath: /secrets, readOnly: true }]
          livenessProbe: { httpGet: { path: /-/healthy, port: http }, timeoutSeconds: 10, failureThreshold: 6 }
          # It stays in its Service while ClickHouse is away, so that the health page can say so.
          readinessProbe: { httpGet: { path: '/-/ready?q=model', port: http }, timeoutSeconds: 5 }
          resources: { requests: { cpu: 250m, memory: 512Mi }, limits: { memory: 512Mi } }
          securityContext:
            { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: precursor-api, labels: { app.kubernetes.io/name: precursor } }
spec:
  selector: { app.kubernetes.io/name: precursor, app.kubernetes.io/component: api }
  ports: [{ name: http, port: 9480, targetPort: http }]
