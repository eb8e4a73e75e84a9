"""Which of a log's fields hold the cookie, the time, the query and the count. `chooser` decides."""
