"""Pure logic on arrays: no files, no network, no clock."""
