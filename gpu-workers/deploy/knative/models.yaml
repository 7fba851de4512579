# The model pool: a GPU for each pod, and no pod when it is idle.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: rewardline-models
  namespace: rewardline
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "4"
        # A target and no hard limit, since a worker batches and queues its calls itself.
        autoscaling.knative.dev/target: "16"
        autoscaling.knative.dev/scale-down-delay: 10m
    spec:
      # The longest that Knative allows by default. It is also the time between SIGTERM and SIGKILL.
      timeoutSeconds: 600
      containers:
        - name: worker
          image: REGISTRY/rewardline:cuda
          args: [worker, --host=0.0.0.0, --role=models, --threads=4, --drain-seconds=500]
          envFrom:
            - secretRef:
                name: rewardline-worker
          resources:
            requests:
              cpu: "4"
              memory: 16Gi
            limits:
              memory: 16Gi
              nvidia.com/gpu: "1"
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
            seccompProfile:
              type: RuntimeDefault
