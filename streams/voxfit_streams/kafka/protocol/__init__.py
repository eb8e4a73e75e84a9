"""What the workers do and how they agree. It knows Kafka only as a `log.Log`, so tests drive it without a broker.

entries, ledger, journal   what the workers have agreed on, and how they learn it
settings, revisions        the options, and how they change from day to day
wild_times, clock          which timestamps to believe, and when a day may close
counting, block_counts     blocks of source messages to rows of counts
closed_day, daily          the four steps from a closed day to its result
traffic, completeness      what became of the messages, and whether a result can be trusted
member                     one worker's share of all this
"""
