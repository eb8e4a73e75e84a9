"""Training that widens the margin between the right sentence and the wrong ones."""
