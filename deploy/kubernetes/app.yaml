apiVersion: apps/v1
kind: Deployment
metadata:
  name: hipship-app
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: hipship, app.kubernetes.io/component: app}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hipship, app.kubernetes.io/component: app}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # The Service below would set HIPSHIP_PORT to its own address.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: app
          image: hipship-app
          args: [serve, --no-worker]
          envFrom:
            - configMapRef: {name: hipship}
            - secretRef: {name: hipship}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:  # Long enough for a migration.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi, ephemeral-storage: 20Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /var/lib/hipship}  # Uploads on their way in.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: hipship
spec:
  selector: {app.kubernetes.io/name: hipship, app.kubernetes.io/component: app}
  ports:
    - {name: http, port: 80, targetPort: http}
