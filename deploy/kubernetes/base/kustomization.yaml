# What ../sled and ../postgres have in common. Apply one of those.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml]
images:
  # Name a release's image here, or one that you built from deploy/Dockerfile.
  - name: alibi
    newName: registry.example.org/alibi
    newTag: 0.1.0
