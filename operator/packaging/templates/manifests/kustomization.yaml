apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - apps.emqx.io_emqxes.yaml
  - kafka.strimzi.io_kafkarebalances.yaml
  - kafka.strimzi.io_kafkas.yaml
  - zookeeper.stackable.tech_zookeeperclusters.yaml
  - role.yaml
  - operator.yaml
