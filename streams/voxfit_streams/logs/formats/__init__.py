"""One module per format. Text is scanned by our own kernels, which can reject one row, say why, and go on."""
