"""What runs the protocol on a real cluster.

agents                      the Faust application and its two agents
tables, row_cipher          the windowed tables: a changelog topic, and its copy in RocksDB
transport                   the Faust consumer that hands the agents whole fetches
broker, fetcher, cluster    the protocol's log, on aiokafka's connections
wire                        record batches to arrays
registry, schemas           messages behind a Schema Registry to JSON
admin, upkeep, preflight    the study's topics, and the checks of the source topic
joining, running, monitor   a worker's start, its main loop, and its metrics and probes
sorting, published_texts    what `publish` and `results` need
"""
