# bubblewrap mounts a new /proc, which Linux refuses while the container's own is partly masked, as does the default
# AppArmor profile. A Knative Service has no field for either, so this sets them on the verifier pool's pods.
# It needs Kubernetes 1.36 or later.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: rewardline-sandbox
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: rewardline
    objectSelector:
      matchLabels:
        serving.knative.dev/service: rewardline-verifiers
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  failurePolicy: Fail
  reinvocationPolicy: Never
  mutations:
    # Kubernetes unmasks /proc only in a pod that has a user namespace of its own.
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >
          Object{
            spec: Object.spec{
              hostUsers: false,
              containers: [
                Object.spec.containers{
                  name: "worker",
                  securityContext: Object.spec.containers.securityContext{
                    procMount: "Unmasked",
                    appArmorProfile: Object.spec.containers.securityContext.appArmorProfile{type: "Unconfined"}
                  }
                }
              ]
            }
          }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: rewardline-sandbox
spec:
  policyName: rewardline-sandbox
