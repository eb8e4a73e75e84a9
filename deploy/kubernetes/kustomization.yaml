# Set the image and voxfit.toml, then:
#   openssl rand -hex 32 | kubectl create secret generic voxfit --from-file=secret=/dev/stdin
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - workers.yaml
images:
  - name: voxfit
    newName: registry.example.com/voxfit
    newTag: 0.2.0
configMapGenerator:
  - name: voxfit
    files:
      - voxfit.toml
