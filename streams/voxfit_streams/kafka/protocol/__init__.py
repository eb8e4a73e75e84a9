"""What the workers do and how they agree. It knows Kafka only as a `log.Log`, so tests drive it without a broker.

ledger, journal    what the workers have agreed on, and how they learn it
wild_times         which timestamps to believe
clock              when a day may close
counting           blocks of source messages to rows of counts
daily              the four steps from a closed day to its result
member             one worker's share of all this
"""
