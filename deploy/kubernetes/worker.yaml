# A StatefulSet, so that each worker keeps its name, by which it resumes its jobs, and its ccache.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hipship-worker
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: hipship, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hipship, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostUsers: false  # An unmasked /proc is allowed only in a user namespace.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      containers:
        # It has no probes: it listens on no port, and others take its jobs when its heartbeat stops.
        - name: worker
          image: hipship-worker
          args: [worker]
          envFrom:
            - configMapRef: {name: hipship}
            - secretRef: {name: hipship}
          resources:
            requests: {cpu: "8", memory: 32Gi}
            limits: {memory: 32Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # What bubblewrap needs: user namespaces, mounts, and a /proc with nothing masked.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
          volumeMounts:
            - {name: home, mountPath: /var/lib/hipship}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 200Gi}
