"""Vocabularies and OoV rates, made continuously on Apache Kafka.

`worker`, `publish`, `results` and `status` are the four jobs. `protocol` holds what the workers do and how they agree,
and `runtime` runs that on Faust, RocksDB and a real cluster.
"""
