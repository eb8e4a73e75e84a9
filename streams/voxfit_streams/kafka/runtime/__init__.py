"""What runs the protocol on a real cluster.

agents             the Faust application and its two agents
tables             the windowed tables: a changelog topic, and its copy in RocksDB
transport          the Faust consumer that hands the agents whole chunks
broker, wire       fetching, and decoding record batches into arrays
admin, preflight   topics, and the checks before a worker joins its group
monitor            metrics and probes
"""
