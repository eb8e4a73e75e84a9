"""The command line, reports, and the offline speech work."""
