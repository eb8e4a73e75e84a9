"""The vocabulary study, run continuously on Apache Kafka.

The protocol knows Kafka only as a `log.Log`, so tests drive it without a broker:

    ledger, journal    what the workers have agreed on, and how they learn it
    clock              wild timestamps, and when a day may close
    counting           blocks of source messages to rows of counts
    daily              the four steps from a closed day to its result
    tables             RocksDB, as a copy of the changelog
    member             one worker's share of all this

`worker` runs a member on Faust (`transport`) against a real `broker`. `publish`, `results` and `status` are clients.
"""
