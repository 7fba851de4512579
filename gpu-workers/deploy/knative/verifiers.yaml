# The verifier pool, which also reads files and calls judges. Python programs need sandbox-policy.yaml too.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: rewardline-verifiers
  namespace: rewardline
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "20"
        # A target and no hard limit, since a worker batches and queues its calls itself.
        autoscaling.knative.dev/target: "8"
        autoscaling.knative.dev/scale-down-delay: 2m
    spec:
      # The longest that Knative allows by default. It is also the time between SIGTERM and SIGKILL.
      timeoutSeconds: 600
      containers:
        - name: worker
          image: REGISTRY/rewardline:cpu
          args: [worker, --host=0.0.0.0, --role=verifiers, --threads=4, --drain-seconds=500]
          envFrom:
            - secretRef:
                name: rewardline-worker
          resources:
            requests:
              cpu: "4"
              memory: 8Gi
            limits:
              cpu: "4"
              memory: 8Gi
          readinessProbe:
            httpGet:
              path: /ready
          livenessProbe:
            httpGet:
              path: /health
            initialDelaySeconds: 60
            timeoutSeconds: 10
            failureThreshold: 6
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            # The runtime's default profile forbids the namespaces that bubblewrap makes.
            seccompProfile:
              type: Unconfined
