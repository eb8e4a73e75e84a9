"""Recorded logs and Kafka messages to batches of events.

A format turns bytes into `records` (spans of the wanted fields); `batch` turns records into events. `reader` opens
files and picks their format, and `messages` does the same for Kafka.
"""
