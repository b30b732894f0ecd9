apiVersion: apps/v1
kind: Deployment
metadata:
  name: alibi
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: alibi
  template:
    metadata:
      labels:
        app.kubernetes.io/name: alibi
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: alibi
          image: alibi
          ports:
            - name: http
              containerPort: 3000
          # ALIBI_* variables: kubectl create secret generic alibi --from-env-file=FILE
          envFrom:
            - secretRef:
                name: alibi
                optional: true
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        # Artifacts are copied here while they are read.
        - name: tmp
          emptyDir: {}
